// The add or fix that is being made: its marks on one frame, and the mask that they give.
//
// `state.draft` has `object` (null for an add), `frame`, `marks`, and `mask`, a number for each
// pixel. A mark is a `point`, an `exclude` or a `box`, in the input's pixels, or a brush `stroke`.

import { applyEdit, ask } from "review/server";
import { byId } from "viewer/dom";
import { expand, unpack } from "viewer/masks";
import { run, state, update } from "viewer/state";

export function beginDraft(object) {
  if (run.trackerLacks.length) return update({ problem: run.trackerLacks.join("\n") });
  byId("viewport").scrollIntoView({ block: "nearest" });
  const draft = { object, frame: state.frame, marks: [], mask: null };
  update({ draft, tool: "point", selected: object, merging: null, view: "result", playing: false });
}

export const isDrawn = (draft) => draft.marks.some((mark) => mark.stroke);

/** The draft to add a mark to: marks belong to one frame, so on another it starts afresh. */
export function draftHere() {
  const { draft, frame } = state;
  return draft.frame === frame ? draft : { ...draft, frame, marks: [], mask: null };
}

/** Each mark remembers the mask before it, so that taking it back needs no request. */
export function addMark(mark, mask = null) {
  const draft = draftHere();
  const marks = [...draft.marks, { ...mark, before: draft.mask }];
  update({
    draft: { ...draft, marks, mask: mask ?? draft.mask, isWaiting: !mask },
    playing: false,
  });
  if (!mask) preview(state.draft);
}

export function takeBackMark() {
  const { draft } = state;
  if (!draft?.marks.length) return false;
  const marks = draft.marks.slice(0, -1);
  const isWaiting = marks.length > 0 && !marks.at(-1).stroke;
  update({ draft: { ...draft, marks, mask: draft.marks.at(-1).before, isWaiting } });
  if (isWaiting) preview(state.draft);
}

function runLengths(mask) {
  const lengths = [0];
  for (const value of mask) {
    if (Boolean(value) === (lengths.length % 2 === 1)) lengths.push(0);
    lengths[lengths.length - 1]++;
  }
  return lengths;
}

function editOf(draft, className) {
  const all = (kind) => draft.marks.map((mark) => mark[kind]).filter(Boolean);
  const marks = isDrawn(draft)
    ? { mask: runLengths(draft.mask) }
    : { points: all("point"), exclude: all("exclude"), box: all("box").at(-1) };
  const frame = state.video.numbers[draft.frame];
  if (draft.object) return { fix: { object: draft.object, frame, ...marks } };
  return { add: { frame, ...marks, class: className || null } };
}

async function preview(draft) {
  const settle = (changes, problem) => {
    if (state.draft !== draft) return;
    update({ draft: { ...draft, ...changes, isWaiting: false }, problem });
  };
  try {
    const [runs] = await unpack(await ask("preview", { edit: editOf(draft) }));
    settle({ mask: expand(runs, state.video.shape) }, null);
  } catch (error) {
    settle({}, error.message);
  }
}

export async function finishDraft(className) {
  const { draft } = state;
  if (!draft?.marks.length) return;
  const edit = editOf(draft, className);
  update({ draft: null });
  if (!(await applyEdit(edit))) update({ draft });
}
