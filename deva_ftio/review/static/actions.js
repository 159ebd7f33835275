// The edits of the selected object.

import { beginDraft } from "review/draft";
import { applyEdit } from "review/server";
import { button, byId, element, fill, swatch } from "viewer/dom";
import { shortcut } from "viewer/keys";
import { state, update, watch } from "viewer/state";

const MOST_LISTED = 40;

const panel = element("div", { id: "actions" });

/** The edit that puts a proposal into the result, or takes it out. */
function toggling(video, { name, kept }) {
  if (kept) return { drop: name };
  return video.ownerOf(name) === name ? { keep: name } : { detach: name };
}

export function editCheckbox(video, object) {
  const checkbox = element("input", {
    type: "checkbox",
    ariaLabel: `Keep ${object.name}`,
    checked: object.kept,
    async onchange() {
      if (!(await applyEdit(toggling(video, object)))) checkbox.checked = object.kept;
    },
  });
  return checkbox;
}

/** By key, the title of what can be done with the object on this frame, and the deed. */
function actionsOf({ video, selected, frame }) {
  const object = video.byName.get(selected);
  if (!object) return {};
  const edit = toggling(video, object);
  const title = { drop: "Drop", keep: "Keep", detach: "Detach" }[Object.keys(edit)[0]];
  const spans = video.spansOf(selected);
  const isInside = spans.length > 0 && spans[0][0] < frame && frame < spans.at(-1)[1];
  const split = () => applyEdit({ split: { object: selected, frame: video.numbers[frame] } });
  return {
    d: [title, () => applyEdit(edit)],
    f: ["Fix here", object.kept && (() => beginDraft(selected))],
    m: ["Merge…", !edit.detach && (() => update({ merging: selected, draft: null }))],
    s: ["Split here", object.kept && isInside && split],
  };
}

function objectButtons(video, names, onclick) {
  const buttons = names
    .slice(0, MOST_LISTED)
    .map((name) => button([swatch(video.colourOf(name)), name], () => onclick(name)));
  return element("div", { className: "tabs" }, buttons);
}

function mergeChoice(video, first) {
  const others = video.kept.filter((name) => name !== first);
  return [
    element("p", {}, `Click the object to merge into ${first}, in any view, or pick it here.`),
    objectButtons(video, others, (selected) => update({ selected })),
    element(
      "div",
      {},
      button("Do not merge", () => update({ merging: null })),
    ),
  ];
}

function detachChoice(video, name) {
  const joined = video.joins.filter(({ whole }) => whole === name).map(({ part }) => part);
  const absorbed = video.corrections
    .filter((one) => one.name === name)
    .flatMap((one) => one.absorbed);
  const parts = [...new Set([...joined, ...absorbed])].filter((one) => !video.kept.includes(one));
  if (!parts.length) return [];
  const buttons = objectButtons(video, parts, (part) => applyEdit({ detach: part }));
  return [element("p", { className: "dim" }, "Detach a part:"), buttons];
}

function classField(object) {
  const input = element("input", { value: object.class ?? "", placeholder: "none" });
  input.onchange = () => {
    input.blur();
    applyEdit({ classify: { object: object.name, class: input.value.trim() || null } });
  };
  return element("label", { className: "field" }, "Class", input);
}

function showPanel({ video, selected, merging }) {
  const object = video.byName.get(selected);
  if (merging) return fill(panel, mergeChoice(video, merging));
  if (!object) return fill(panel);
  const buttons = Object.entries(actionsOf(state)).map(([key, [title]]) =>
    button(title, () => perform(key), { value: key, title: `Key ${key.toUpperCase()}` }),
  );
  const row = element("div", { className: "tabs" }, buttons);
  fill(panel, row, classField(object), detachChoice(video, selected));
}

function enableButtons() {
  for (const [key, [, deed]] of Object.entries(actionsOf(state))) {
    panel.querySelector(`button[value=${key}]`)?.toggleAttribute("disabled", !deed);
  }
}

function perform(key) {
  const [, deed] = actionsOf(state)[key] ?? [];
  if (deed && !state.draft) deed();
}

function finishMerge({ video, merging, selected }) {
  if (!merging || selected === merging) return;
  if (selected) applyEdit({ merge: [merging, video.ownerOf(selected)] });
  update({ merging: null, selected: merging });
}

export function startActions() {
  byId("inspector").append(panel);
  watch(["selected"], finishMerge);
  watch(["video", "selected", "merging"], showPanel);
  watch(["video", "selected", "merging", "frame"], enableButtons);
  shortcut(["d", "Delete"], "Drop, keep or detach the selected object", () => perform("d"));
  shortcut(["f"], "Fix it on this frame", perform);
  shortcut(["m"], "Merge it with the next one that you click", perform);
  shortcut(["s"], "Split it at this frame", perform);
}
