// A lane for each object: where it is present, with cuts, corrections and doubtful frames.

import { button, byId, element, fill, svg, swatch } from "viewer/dom";
import { shortcut } from "viewer/keys";
import { goTo, state, update, watch } from "viewer/state";

const MARKS = {
  cut: "cut",
  flagged: "flagged, left alone",
  corrected: "corrected",
  doubtful: "doubtful",
  edited: "edited",
};

/** By kind of mark, the frames that have one in this object's lane. */
function marksOf(video, name) {
  const frames = (items) => items.filter((item) => item.name === name).map(({ frame }) => frame);
  return {
    cut: video.cuts.map((frame) => frame - 0.5),
    flagged: frames(video.leftAlone),
    corrected: frames(video.corrections),
    doubtful: frames(video.doubtful),
    edited: frames(video.edited),
  };
}

function lane(video, name) {
  const bars = video.spansOf(name).map(([start, stop]) => `M${start} 1.5H${stop}V6H${start}z`);
  const marks = Object.entries(marksOf(video, name))
    .filter(([, frames]) => frames.length)
    .map(([kind, frames]) => {
      const top = ["flagged", "corrected"].includes(kind) ? 6.5 : 0;
      const d = frames.map((frame) => `M${frame + 0.5} ${top}V10`).join("");
      return svg("path", { class: `mark ${kind}`, d });
    });
  const track = svg(
    "svg",
    { viewBox: `0 0 ${video.length} 10`, preserveAspectRatio: "none" },
    svg("path", { d: bars.join(""), fill: `rgb(${video.colourOf(name)})` }),
    ...marks,
  );
  track.onpointerdown = ({ clientX }) => {
    const { left, width } = track.getBoundingClientRect();
    goTo(Math.floor(((clientX - left) / width) * video.length), { selected: name });
  };
  const toggle = () => update({ selected: state.selected === name ? null : name });
  const label = button([swatch(video.colourOf(name)), video.titleOf(name)], toggle);
  const node = element("div", { className: "lane" }, label, track);
  node.dataset.name = name;
  return node;
}

function showLanes({ video }) {
  const lanes = video.kept.map((name) => lane(video, name));
  fill(byId("lanes"), lanes.length ? lanes : element("p", {}, "No object was kept."));
  const isUsed = ([kind]) => byId("lanes").querySelector(`.${kind}`);
  const entry = ([kind, text]) =>
    element("span", {}, element("i", { className: `swatch ${kind}` }), text);
  fill(byId("marks"), Object.entries(MARKS).filter(isUsed).map(entry));
}

/** A proposal that was not kept has a lane only while it is selected. */
function showSelected({ video, selected }) {
  const lanes = byId("lanes");
  lanes.querySelector(".guest")?.remove();
  if (selected && !video.kept.includes(selected)) {
    lanes.prepend(lane(video, selected));
    lanes.firstChild.classList.add("guest");
  }
  for (const node of lanes.querySelectorAll(".lane")) {
    node.firstChild.ariaPressed = node.dataset.name === selected;
    const overhang = node.offsetTop - lanes.scrollTop;
    const isHidden = overhang < 0 || overhang > lanes.clientHeight - node.offsetHeight;
    if (node.dataset.name === selected && isHidden) lanes.scrollTop = node.offsetTop;
  }
}

function showPlayhead({ video, frame }) {
  byId("timeline").style.setProperty("--at", (frame + 0.5) / video.length);
  byId("timeline").style.setProperty("--frames", video.length);
}

function selectNext(step) {
  const { kept } = state.video;
  const place = kept.indexOf(state.selected);
  const next = place < 0 && step < 0 ? -1 : (place + step) % kept.length;
  update({ selected: kept.at(next) ?? null });
}

function goToCorrection() {
  const { video, frame, selected } = state;
  const own = video.corrections.filter(({ name }) => !selected || name === selected);
  const frames = own.map((one) => one.frame).sort((a, b) => a - b);
  if (frames.length) goTo(frames.find((one) => one > frame) ?? frames[0], { view: "changes" });
}

export function startTimeline() {
  watch(["video"], showLanes);
  watch(["video", "selected"], showSelected);
  watch(["video", "frame"], showPlayhead);
  shortcut(["c"], "Next corrected frame", goToCorrection);
  shortcut(["o"], "Select the next object", () => selectNext(1));
  shortcut(["Shift+o"], "Select the previous object", () => selectNext(-1));
}
