// The frame on screen, with its masks and the objects' names.

import { byId, element, fill } from "viewer/dom";
import { shortcut } from "viewer/keys";
import { anchors, expand } from "viewer/masks";
import { paint } from "viewer/paint";
import { state, update, watch } from "viewer/state";
import { currentView } from "viewer/views";

const MOST_TAGS = 40;
const MOST_ZOOM = 8;

const stage = byId("stage");
let latestRequest = 0;
let objectAt = () => null;
let zoom = 1;

async function draw() {
  const request = ++latestRequest;
  const { video, frame } = state;
  const view = currentView(state);
  try {
    const loads = view.layers.map((layer) => video.runs(layer, frame));
    const [picture, ...runs] = await Promise.all([video.picture(frame), ...loads]);
    if (request !== latestRequest) return;
    drawPicture(picture, video.shape);
    drawMasks(video, view, runs.includes(null) ? [] : runs);
    byId("notice").textContent = runs.includes(null) ? "This frame has no truth." : "";
    Object.assign(stage.dataset, { video: video.name, frame, view: view.id });
    stage.classList.toggle("grey", Boolean(view.legend));
    update({ shown: { video, frame } });
    video.prefetch(view.layers, frame);
  } catch (error) {
    if (request === latestRequest) update({ problem: error.message, playing: false });
  }
}

function drawPicture(picture, [height, width]) {
  for (const canvas of [byId("picture"), byId("masks")]) Object.assign(canvas, { height, width });
  byId("picture").getContext("2d").drawImage(picture, 0, 0, width, height);
}

function drawMasks(video, view, runs) {
  objectAt = () => null;
  fill(byId("tags"));
  if (!runs.length) return;
  const [height, width] = video.shape;
  const labels = runs.map((one) => expand(one, video.shape));
  const isSelected = (name) =>
    state.selected && [name, video.ownerOf(name)].includes(state.selected);
  const image = paint(view.draw(video, labels), video.shape, state.opacity, isSelected);
  byId("masks").getContext("2d").putImageData(image, 0, 0);
  objectAt = ([x, y]) => {
    const label = labels[0][Math.floor(y * height) * width + Math.floor(x * width)];
    return (label && view.objectOf(video, label)) || null;
  };
  if (!view.legend) drawTags(video, view, runs[0]);
}

function drawTags(video, view, runs) {
  const [height, width] = video.shape;
  const tags = anchors(runs, video.shape).flatMap(({ label, x, y }) => {
    const name = view.objectOf(video, label);
    const style = `left: ${(100 * x) / width}%; top: ${(100 * y) / height}%`;
    return name ? [element("span", { style }, video.titleOf(name))] : [];
  });
  fill(byId("tags"), tags.slice(0, MOST_TAGS));
}

/** Where the pointer is, as shares of the frame's width and height, from 0 to just under 1. */
export function placeOf(event) {
  const { left, top, width, height } = stage.getBoundingClientRect();
  const shares = [(event.clientX - left) / width, (event.clientY - top) / height];
  return shares.map((share) => Math.max(0, Math.min(0.99999, share)));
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

export function startStage() {
  watch(["video", "frame", "view", "selected", "opacity"], draw);
  watch(["video"], ({ video }) => {
    stage.parentElement.style.setProperty("--aspect", video.aspect);
  });
  stage.onclick = (event) => update({ selected: objectAt(placeOf(event)) });
  stage.addEventListener("wheel", zoomByWheel, { passive: false });
  shortcut(["+", "="], "Zoom in (or Ctrl and the wheel)", () => zoomBy(1.5));
  shortcut(["-"], "Zoom out", () => zoomBy(1 / 1.5));
}
