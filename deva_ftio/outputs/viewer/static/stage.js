// The frame on screen, with its masks and the objects' names.

import { byId, element, fill } from "viewer/dom";
import { anchors, expand } from "viewer/masks";
import { paint } from "viewer/paint";
import { state, update, watch } from "viewer/state";
import { currentView, proposals } from "viewer/views";

const MOST_TAGS = 40;

const stage = byId("stage");
let latestRequest = 0;

async function draw() {
  const request = ++latestRequest;
  const { video, frame } = state;
  const view = currentView(state);
  try {
    const loads = view.layers.map((layer) => video.runs(layer, frame));
    const [picture, guest, ...runs] = await Promise.all([
      video.picture(frame),
      guestOf(video, frame, view),
      ...loads,
    ]);
    if (request !== latestRequest) return;
    drawPicture(picture, video.shape);
    drawMasks(video, view, runs.includes(null) ? [] : runs);
    if (guest) drawGuest(video, guest);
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
  fill(byId("tags"));
  if (!runs.length) return;
  const labels = runs.map((one) => expand(one, video.shape));
  const isSelected = (name) =>
    state.selected && [name, video.ownerOf(name)].includes(state.selected);
  const image = paint(view.draw(video, labels), video.shape, state.opacity, isSelected);
  byId("masks").getContext("2d").putImageData(image, 0, 0);
  if (!view.legend) drawTags(video, view, runs[0]);
}

/** A selected proposal that was not kept shows over the result, so that it can be judged there. */
async function guestOf(video, frame, view) {
  const isGuest = view.id === "result" && state.selected && !video.kept.includes(state.selected);
  const label = isGuest ? video.layers.proposals.names.indexOf(state.selected) : -1;
  if (label < 0) return null;
  return expand(await video.runs("proposals", frame), video.shape).map(
    (one) => one * (one === label),
  );
}

function drawGuest(video, codes) {
  const image = paint(proposals.draw(video, [codes]), video.shape, state.opacity / 2, () => true);
  const layer = new OffscreenCanvas(image.width, image.height);
  layer.getContext("2d").putImageData(image, 0, 0);
  byId("masks").getContext("2d").drawImage(layer, 0, 0);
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

export function startStage() {
  watch(["video", "frame", "view", "selected", "opacity"], draw);
  watch(["video"], ({ video }) => {
    stage.parentElement.style.setProperty("--aspect", video.aspect);
  });
}
