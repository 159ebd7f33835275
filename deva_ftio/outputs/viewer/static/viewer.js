// Starting the viewer. The address holds the place in the run, so a reload returns to it.

import { startDoubts } from "viewer/doubts";
import { startInspector } from "viewer/inspector";
import { startKeys } from "viewer/keys";
import { startPlayer } from "viewer/player";
import { startPointer } from "viewer/pointer";
import { startProposals } from "viewer/proposals";
import { startStage } from "viewer/stage";
import { run, state, watch } from "viewer/state";
import { startSummary } from "viewer/summary";
import { startTabs } from "viewer/tabs";
import { startTimeline } from "viewer/timeline";
import { openVideo } from "viewer/video";

let timer = null;

function rememberPlace() {
  // Browsers limit how often the address may change.
  clearTimeout(timer);
  timer = setTimeout(() => {
    const { video, frame, view } = state;
    const place = new URLSearchParams({ video: video.name, frame: video.numbers[frame], view });
    history.replaceState(null, "", `#${place}`);
  }, 200);
}

function openPlace() {
  const place = new URLSearchParams(location.hash.slice(1));
  const { name } = run.videos.find(({ name }) => name === place.get("video")) ?? run.videos[0];
  return openVideo(name, (video) => ({
    frame: video.frameNear(Number(place.get("frame"))),
    view: place.get("view") ?? "result",
    selected: null,
  }));
}

/** `checkbox(video, object)` makes the control that keeps or drops a proposal. */
export function startViewer(checkbox) {
  startPlayer();
  startTabs();
  startTimeline();
  startDoubts();
  startStage();
  startPointer();
  startInspector();
  startProposals(checkbox);
  startSummary();
  startKeys();
  if (window === window.top) watch(["video", "frame", "view"], rememberPlace);
  addEventListener("hashchange", openPlace);
  return openPlace();
}
