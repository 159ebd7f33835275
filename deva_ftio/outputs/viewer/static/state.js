// What is on screen. Parts of the page talk to each other only by changing and watching this.

import { byId } from "viewer/dom";

export const run = JSON.parse(byId("run").textContent);

export const state = {
  video: null,
  frame: 0, // counted among the frames that the run used
  shown: null, // the video and frame that were drawn last
  view: "result",
  selected: null, // an object's name
  playing: false,
  opacity: 0.5,
  problem: null,
};

const watchers = [];

export function update(changes) {
  const changed = Object.keys(changes).filter((key) => state[key] !== changes[key]);
  Object.assign(state, changes);
  for (const [keys, react] of watchers) {
    if (state.video && keys.some((key) => changed.includes(key))) react(state);
  }
  byId("problem").textContent = state.problem;
}

export function watch(keys, react) {
  watchers.push([keys, react]);
}

export function goTo(frame, changes = {}) {
  const last = state.video.length - 1;
  update({ frame: Math.max(0, Math.min(last, frame)), playing: false, ...changes });
}
