// The bar under the frame while an object is being added or fixed.

import { finishDraft, takeBackMark } from "review/draft";
import { isWarm } from "review/warmup";
import { button, byId, element } from "viewer/dom";
import { shortcut } from "viewer/keys";
import { state, update, watch } from "viewer/state";

const TOOLS = {
  point: ["Point or box", "Click the object, or drag a box around it. Right-click to exclude."],
  exclude: ["Exclude", "Click what is not part of the object."],
  brush: ["Brush", "Paint the mask. This frame gets exactly what you paint."],
  erase: ["Eraser", "Erase from the mask. This frame gets exactly what is left."],
};

const tools = Object.entries(TOOLS).map(([tool, [title]]) =>
  button(title, () => update({ tool }), { value: tool }),
);
const size = element("input", { id: "brush-size", type: "range", min: 2, max: 80, value: 20 });
const className = element("input", { placeholder: "Class", ariaLabel: "Class of the new object" });
const hint = element("p", { id: "draft-hint", className: "dim", role: "status" });
const finish = () => finishDraft(className.value.trim());
const takeBack = button("Take back", takeBackMark, { title: "The last mark (Backspace)" });
const track = button("Track", finish, { className: "primary", title: "Enter" });
const discard = button("Discard", () => update({ draft: null }), { title: "Escape" });
const bar = element(
  "div",
  { id: "draft", hidden: true },
  element(
    "div",
    { className: "bar" },
    element("div", { className: "tabs" }, tools),
    size,
    className,
    element("div", { className: "tabs" }, takeBack, discard, track),
  ),
  hint,
);

function hintFor({ draft, frame, tool, video }) {
  if (draft.marks.length && draft.frame !== frame) {
    return `Your marks are on frame ${video.numbers[draft.frame]}. A mark here starts afresh.`;
  }
  if (draft.isWaiting && !isWarm()) return "SAM 2 is getting ready…";
  if (draft.object && tool === "point") {
    return `Fixing ${draft.object}. Click what it lacks, right-click what is too much, or drag a box.`;
  }
  return `${draft.object ? `Fixing ${draft.object}` : "New object"}. ${TOOLS[tool][1]}`;
}

function show({ draft, tool }) {
  bar.hidden = !draft;
  if (!draft) return;
  for (const one of tools) one.ariaPressed = one.value === tool;
  size.hidden = !["brush", "erase"].includes(tool);
  className.hidden = Boolean(draft.object);
  takeBack.disabled = track.disabled = !draft.marks.length;
  hint.textContent = hintFor(state);
  byId("stage").ariaBusy = Boolean(draft.isWaiting);
}

export function startToolbar() {
  size.ariaLabel = "Brush size";
  byId("viewport").after(bar);
  watch(["draft", "tool", "frame", "warm"], show);
  className.onkeydown = ({ key }) => {
    if (key === "Enter") finish().then(() => className.blur());
  };
  shortcut(["Enter"], "Track the add or fix", () => Boolean(state.draft) && finish());
  shortcut(["Backspace"], "Take back the last mark", takeBackMark);
}
