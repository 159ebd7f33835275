// SAM 2 encodes a frame as soon as it rests on screen, so that a click only has to decode.

import { ask } from "review/server";
import { run, state, update, watch } from "viewer/state";

const REST = 120; // milliseconds

let timer = null;
let isRunning = false;

const placeNow = () => `${state.video.name}/${state.frame}`;

export const isWarm = () => state.warm === placeNow();

async function warmUp() {
  if (isRunning || isWarm() || state.playing || !(run.hasWeights || state.draft)) return;
  const place = placeNow();
  isRunning = true;
  // A failure shows when the user asks for a mask.
  await ask("prepare", { frame: state.frame }).catch(() => {});
  isRunning = false;
  update({ warm: place });
}

export function startWarmup() {
  watch(["shown", "playing", "draft", "warm"], () => {
    clearTimeout(timer);
    timer = setTimeout(warmUp, REST);
  });
}
