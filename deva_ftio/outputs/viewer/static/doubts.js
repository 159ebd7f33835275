// Going through the frames where a correction is likely to help most.

import { byId } from "viewer/dom";
import { shortcut } from "viewer/keys";
import { goTo, state, watch } from "viewer/state";

const visited = new Set();

function goToNext() {
  const { name: video, doubtful } = state.video;
  const keyOf = ({ frame, name }) => JSON.stringify([video, frame, name]);
  if (doubtful.every((doubt) => visited.has(keyOf(doubt)))) visited.clear();
  const next = doubtful.find((doubt) => !visited.has(keyOf(doubt)));
  if (!next) return;
  visited.add(keyOf(next));
  goTo(next.frame, { selected: next.name, view: "result" });
}

export function startDoubts() {
  watch(["video"], ({ video }) => (byId("next-doubt").disabled = !video.doubtful.length));
  byId("next-doubt").onclick = goToNext;
  shortcut(["n"], "Next doubtful frame", goToNext);
}
