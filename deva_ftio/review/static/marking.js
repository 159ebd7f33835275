// Making marks on the frame, with a pointer or the keyboard.

import { maskToPaintOn, paintLine } from "review/brush";
import { addMark, draftHere, isDrawn } from "review/draft";
import { drawMarks, drawMask } from "review/sketch";
import { byId } from "viewer/dom";
import { shortcut } from "viewer/keys";
import { placeOf } from "viewer/pointer";
import { state, update } from "viewer/state";

const LEAST_DRAG = 5; // pixels on screen; less is a click
const DIRECTIONS = { i: [0, -1], j: [-1, 0], k: [0, 1], l: [1, 0] };

let gesture = null; // has `move(event)` and `end(event)`

function pixelOf(event) {
  const [[x, y], [height, width]] = [placeOf(event), state.video.inputShape];
  return [Math.floor(x * width), Math.floor(y * height)];
}

function prompt(mark) {
  if (!isDrawn(draftHere())) return addMark(mark);
  update({ problem: "A painted mask is used as it is. Take the strokes back to use points." });
}

function clickOrBox(start) {
  const boxTo = (event) => {
    const distance = Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY);
    const [[x0, y0], [x1, y1]] = [pixelOf(start), pixelOf(event)];
    const box = [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1) + 1, Math.max(y0, y1) + 1];
    return distance >= LEAST_DRAG ? { box } : null;
  };
  const excludes = state.tool === "exclude" || start.shiftKey || start.button === 2;
  return {
    move: (event) => boxTo(event) && drawMarks([...draftHere().marks, boxTo(event)]),
    end: (event) => prompt(boxTo(event) ?? { [excludes ? "exclude" : "point"]: pixelOf(start) }),
  };
}

function stroke(start) {
  const erases = state.tool === "erase" || start.shiftKey || start.button === 2;
  const scale = state.video.shape[1] / byId("stage").clientWidth;
  const radius = Math.max(0.75, (byId("brush-size").value * scale) / 2);
  const painted = maskToPaintOn(draftHere());
  let last = placeOf(start);
  const move = async (event) => {
    const [from, to] = [last, placeOf(event)];
    last = to;
    paintLine(await painted, from, to, radius, Number(!erases));
    drawMask(await painted);
  };
  move(start);
  return { move, end: async () => addMark({ stroke: true }, await painted) };
}

function moveCursor(key) {
  if (!state.draft) return false;
  const [height, width] = state.video.inputShape;
  const step = Math.ceil(width / (key.startsWith("Shift") ? 400 : 40));
  const cursor = state.cursor ?? [width >> 1, height >> 1];
  const moved = (at, axis) => at + step * DIRECTIONS[key.at(-1)][axis];
  const limits = [width - 1, height - 1];
  update({
    cursor: cursor.map((at, axis) => Math.max(0, Math.min(limits[axis], moved(at, axis)))),
  });
}

export function startMarking() {
  const surface = byId("markers");
  surface.onpointerdown = (event) => {
    surface.setPointerCapture(event.pointerId);
    gesture = ["brush", "erase"].includes(state.tool) ? stroke(event) : clickOrBox(event);
  };
  surface.onpointermove = (event) => gesture?.move(event);
  surface.onpointerup = (event) => state.draft && gesture?.end(event);
  surface.onlostpointercapture = () => (gesture = null);
  surface.onclick = (event) => event.stopPropagation();
  surface.oncontextmenu = (event) => event.preventDefault();
  const markAtCursor = (kind) => () =>
    state.draft && state.cursor && prompt({ [kind]: state.cursor });
  const keys = Object.keys(DIRECTIONS);
  shortcut(keys, "Move the cursor in an add or fix", moveCursor, "I J K L");
  shortcut(
    keys.map((key) => `Shift+${key}`),
    "The same, finely",
    moveCursor,
    "Shift+I J K L",
  );
  shortcut(["p"], "Put a point at the cursor", markAtCursor("point"));
  shortcut(["x"], "Exclude the place at the cursor", markAtCursor("exclude"));
}
