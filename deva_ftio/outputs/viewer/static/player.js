// Playing and stepping. No frame is skipped: a slow machine plays more slowly.

import { byId } from "viewer/dom";
import { shortcut } from "viewer/keys";
import { goTo, state, update, watch } from "viewer/state";

let timer = null;
let due = 0;

function scheduleNext({ playing, shown, video, frame }) {
  clearTimeout(timer);
  if (!playing || shown?.video !== video || shown.frame !== frame) return;
  if (frame === video.length - 1) return update({ playing: false });
  const now = performance.now();
  due = Math.max(now, due + 1000 / video.rate / Number(byId("speed").value));
  timer = setTimeout(() => update({ frame: frame + 1 }), due - now);
}

function toggle() {
  const isAtEnd = !state.playing && state.frame === state.video.length - 1;
  due = performance.now();
  update({ playing: !state.playing, frame: isAtEnd ? 0 : state.frame });
}

function showPosition({ video, frame }) {
  const number = video.numbers[frame];
  Object.assign(byId("slider"), { max: video.length - 1, value: frame });
  byId("slider").ariaValueText = `frame ${number}`;
  byId("frame-number").value = number;
  byId("frame-name").textContent = video.names[frame];
  byId("last-frame").textContent = `/ ${video.numbers.at(-1)}`;
}

function showPlaying({ playing }) {
  byId("play").ariaLabel = playing ? "Pause" : "Play";
}

export function startPlayer() {
  const step = (frames) => () => goTo(state.frame + frames);
  watch(["playing", "shown"], scheduleNext);
  watch(["playing"], showPlaying);
  watch(["video", "frame"], showPosition);
  byId("play").onclick = toggle;
  byId("back").onclick = step(-1);
  byId("forward").onclick = step(1);
  byId("slider").oninput = ({ target }) => goTo(Number(target.value));
  byId("speed").onchange = ({ target }) => target.blur();
  byId("frame-number").onchange = ({ target }) => {
    goTo(state.video.frameNear(Number(target.value)));
    showPosition(state);
    target.blur();
  };
  shortcut(["Space"], "Play or pause", toggle);
  shortcut(["ArrowLeft"], "One frame back", step(-1));
  shortcut(["ArrowRight"], "One frame on", step(1));
  shortcut(["Shift+ArrowLeft"], "Ten frames back", step(-10));
  shortcut(["Shift+ArrowRight"], "Ten frames on", step(10));
  shortcut(["Home"], "First frame", step(-Infinity));
  shortcut(["End"], "Last frame", step(Infinity));
}
