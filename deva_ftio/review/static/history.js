// The list of edits, with undo, redo, and the progress of tracking.

import { beginDraft, takeBackMark } from "review/draft";
import { change } from "review/server";
import { button, byId, element, fill } from "viewer/dom";
import { shortcut } from "viewer/keys";
import { goTo, state, watch } from "viewer/state";

const add = button("Add object", () => beginDraft(null), { title: "Key A" });
const undo = button("Undo", () => change("undo"), { title: "Ctrl+Z" });
const redo = button("Redo", () => change("redo"), { title: "Ctrl+Shift+Z" });
const list = element("ol", { id: "edits" });
const failure = element("p", { id: "edit-problem", className: "bad", role: "alert" });
const spread = element("i");
const progressText = element("span", { role: "status" });
const progress = element(
  "div",
  { id: "progress", hidden: true },
  button("Cancel", () => change("cancel")),
  element("div", { role: "progressbar", ariaLabel: "Tracking" }, spread, progressText),
);

function wordsFor(kind, value) {
  if (kind === "merge") return `merge ${value.join(", ")}`;
  if (kind === "classify") return `classify ${value.object} as ${value.class ?? "none"}`;
  return [kind, value.object ?? (kind === "add" ? value.class : value)].filter(Boolean).join(" ");
}

function item(edit, className) {
  const [[kind, value]] = Object.entries(edit);
  const visit = () => goTo(state.video.frameNear(value.frame));
  const link = button(`frame ${value.frame}`, visit, { className: "link" });
  const place = value.frame === undefined ? [] : [" at ", link];
  return element("li", { className }, wordsFor(kind, value), place);
}

function showEdits({ status }) {
  if (!status) return;
  const { edits, undone, applied } = status;
  const done = edits.map((edit, place) => item(edit, place < applied ? "applied" : "dim"));
  fill(
    list,
    done,
    undone.toReversed().map((edit) => item(edit, "undone")),
  );
  list.scrollTop = done.at(-1)?.offsetTop ?? 0;
  byId("tools").hidden = !list.children.length;
  undo.disabled = !edits.length;
  redo.disabled = !undone.length;
  failure.textContent = status.problem && `${status.problem} Undo it to go on.`;
}

function showProgress({ status, video }) {
  const isTracked = (edit) => edit.add ?? edit.fix;
  progress.hidden = !status?.isBusy || !status.edits.slice(status.applied).some(isTracked);
  if (progress.hidden) return;
  const {
    span: [start, stop],
    done,
    total,
  } = status.tracking ?? { span: [0, 0] };
  spread.style.left = `${(100 * start) / video.length}%`;
  spread.style.width = `${(100 * (stop - start)) / video.length}%`;
  progressText.textContent = done ? `Tracking: ${done} of at most ${total} frames` : "Tracking…";
  Object.assign(progress.lastChild, { ariaValueNow: done ?? 0, ariaValueMax: total ?? 1 });
}

export function startHistory() {
  const buttons = element(
    "div",
    { className: "bar" },
    add,
    element("div", { className: "tabs" }, undo, redo),
  );
  byId("inspector").before(element("section", {}, buttons));
  byId("tools").append(element("h2", {}, "Edits"), list, failure);
  byId("tools").hidden = true;
  byId("ruler").after(progress);
  watch(["status"], showEdits);
  watch(["status"], showProgress);
  shortcut(["a"], "Add an object", () => beginDraft(null));
  shortcut(["Ctrl+z"], "Undo", () => (state.draft?.marks.length ? takeBackMark() : change("undo")));
  shortcut(["Ctrl+Shift+z", "Ctrl+y"], "Redo", () => change("redo"));
}
