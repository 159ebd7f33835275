// The run as a whole: its scores, its videos, and those that failed.

import { button, byId, counted, element, fill, row } from "viewer/dom";
import { shortcut } from "viewer/keys";
import { run, state, update, watch } from "viewer/state";
import { openVideo } from "viewer/video";

const percent = (value) => value?.toFixed(1);

function open(name) {
  update({ playing: false });
  openVideo(name);
}

function videoButton({ name, score }) {
  const label = [element("span", { className: "name" }, name), element("span", {}, percent(score))];
  return button(label, () => open(name), { value: name, title: name });
}

function table(titles, rows) {
  const head = element("thead", {}, row(titles, "th"));
  return element(
    "table",
    {},
    head,
    element(
      "tbody",
      {},
      rows.map((cells) => row(cells)),
    ),
  );
}

function showScores({ video }) {
  const methods = Object.entries(video.scores).map(([name, score]) => [
    name === run.method ? element("strong", {}, name) : name,
    percent(score),
    ...["J&F", "J", "F"].map((measure) => percent(run.scores[name]?.[measure])),
  ]);
  const match = (name) =>
    name
      ? button(name, () => update({ selected: name, view: "errors" }), { className: "link" })
      : "none";
  const objects = video.truth.map(({ id, score, j, f, match: name }) => [
    id,
    match(name),
    ...[score, j.mean, f.mean, j.recall, j.decay].map(percent),
  ]);
  byId("scores").hidden = !objects.length;
  fill(
    byId("score-tables"),
    table(["truth id", "matched", "J&F", "J", "F", "J recall", "J decay"], objects),
    methods.length > 1 && table(["method", "J&F here", "J&F of the run", "J", "F"], methods),
  );
}

function showCurrent({ video }) {
  for (const one of byId("videos").querySelectorAll("button")) {
    one.ariaPressed = one.value === video.name;
  }
  const [height, width] = video.inputShape;
  const shots = video.cuts.length ? `, ${video.cuts.length + 1} shots` : "";
  byId("video-name").textContent = video.name;
  byId("video-facts").textContent = `${counted(video.length, "frame")}${shots}, ${width}×${height}`;
}

function openNext(step) {
  const place = run.videos.findIndex(({ name }) => name === state.video.name);
  open(run.videos.at((place + step) % run.videos.length).name);
}

export function showRun() {
  const scores = run.scores[run.method] ?? {};
  const fact =
    (className) =>
    ([term, value]) =>
      element("div", { className }, element("dt", {}, term), element("dd", {}, value));
  const headline = Object.entries(scores).map(([name, value]) => [name, value.toFixed(2)]);
  fill(byId("facts"), headline.map(fact("headline")), Object.entries(run.facts).map(fact("")));
  const order = element("p", { className: "dim" }, headline.length ? "Lowest J&F first" : "Videos");
  fill(byId("videos"), order, run.videos.map(videoButton));
  byId("videos").hidden = run.videos.length < 2;
  const failure = ([name, message]) =>
    element("li", {}, element("strong", {}, name), `: ${message}`);
  fill(byId("failure-list"), run.failures.map(failure));
  byId("failures").hidden = !run.failures.length;
  if (state.video) showCurrent(state);
}

export function startSummary() {
  showRun();
  watch(["video"], showCurrent);
  watch(["video"], showScores);
  shortcut(["]"], "Next video", () => openNext(1));
  shortcut(["["], "Previous video", () => openNext(-1));
}
