// Pointing at the frame: selecting what is there, and zooming.

import { byId } from "viewer/dom";
import { shortcut } from "viewer/keys";
import { expand } from "viewer/masks";
import { state, update } from "viewer/state";
import { currentView, proposals } from "viewer/views";

const MOST_ZOOM = 8;

const stage = byId("stage");
let zoom = 1;

/** Where the pointer is, as shares of the frame's width and height, from 0 to just under 1. */
export function placeOf(event) {
  const { left, top, width, height } = stage.getBoundingClientRect();
  const shares = [(event.clientX - left) / width, (event.clientY - top) / height];
  return shares.map((share) => Math.max(0, Math.min(0.99999, share)));
}

async function objectAt([x, y], view) {
  const { video, frame } = state;
  const [height, width] = video.shape;
  if (!view.layers.length) return null;
  const labels = expand(await video.runs(view.layers[0], frame), video.shape);
  const label = labels[Math.floor(y * height) * width + Math.floor(x * width)];
  return label ? view.objectOf(video, label) : null;
}

/** Where the view shows nothing, there may be a proposal that was dropped. */
async function select(event) {
  const place = placeOf(event);
  const name = (await objectAt(place, currentView(state))) ?? (await objectAt(place, proposals));
  update({ selected: name });
}

/** Zoom by `factor`, keeping the point under the pointer, or else the centre, where it is. */
function zoomBy(factor, pointer) {
  const viewport = stage.parentElement;
  const { left, top, width, height } = viewport.getBoundingClientRect();
  const fixed = pointer ?? { clientX: left + width / 2, clientY: top + height / 2 };
  const [x, y] = placeOf(fixed);
  zoom = Math.max(1, Math.min(MOST_ZOOM, zoom * factor));
  stage.style.setProperty("--zoom", zoom);
  const after = stage.getBoundingClientRect();
  viewport.scrollBy(
    after.left + x * after.width - fixed.clientX,
    after.top + y * after.height - fixed.clientY,
  );
}

function zoomByWheel(event) {
  if (!event.ctrlKey) return;
  event.preventDefault();
  zoomBy(Math.exp(-event.deltaY / 200), event);
}

export function startPointer() {
  stage.onclick = select;
  stage.addEventListener("wheel", zoomByWheel, { passive: false });
  shortcut(["+", "="], "Zoom in (or Ctrl and the wheel)", () => zoomBy(1.5));
  shortcut(["-"], "Zoom out", () => zoomBy(1 / 1.5));
}
