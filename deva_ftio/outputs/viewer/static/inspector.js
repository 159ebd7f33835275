// What the selected object is, and why it was kept or dropped.

import { button, byId, counted, element, fill, swatch } from "viewer/dom";
import { goTo, update, watch } from "viewer/state";

const MOST_LINKS = 24;
const EXCUSES = {
  occlusion: "something seems to hide the rest",
  zoom: "it only shrinks or grows",
  leak: "the larger mask seems to leak",
  minor: "too little is missing",
};

function objectLink(name) {
  return button(name, () => update({ selected: name }), { className: "link" });
}

function frameLink(video, frame, changes) {
  return button(`${video.numbers[frame]}`, () => goTo(frame, changes), { className: "link" });
}

function listed(items) {
  const shown = items.slice(0, MOST_LINKS).flatMap((item) => [", ", item].flat());
  return [...shown.slice(1), items.length > MOST_LINKS && ` and ${items.length - MOST_LINKS} more`];
}

function facts(video, object) {
  const { name, N, S, C, saliency, confidence } = object;
  const link = (frame, changes) => frameLink(video, frame, changes);
  const spans = video.spansOf(name).map(([start, stop]) => [link(start), "–", link(stop - 1)]);
  const corrected = video.corrections.filter((one) => one.name === name);
  const frames = [...new Set(corrected.map(({ frame }) => frame))].sort((a, b) => a - b);
  const match = video.truth.find((one) => one.match === name);
  const joins = video.joins.filter(({ part, whole }) => [part, whole].includes(name));
  const joined = ({ part, whole, reason }) =>
    element("div", {}, objectLink(part), " to ", objectLink(whole), `: ${reason}`);
  return [
    ["Frames", spans.length && listed(spans)],
    ["Measures", N && `N ${N}, S ${S.toFixed(2)}, C ${C.toFixed(1)}`],
    ["Saliency", saliency?.toFixed(2)],
    ["Confidence", confidence?.toFixed(2)],
    ["Truth", match && `object ${match.id}, J&F ${match.score.toFixed(1)}`],
    ["Corrected", frames.length && listed(frames.map((one) => link(one, { view: "changes" })))],
    ["Joins", joins.length && joins.slice(0, MOST_LINKS).map(joined)],
  ].filter(([, value]) => value);
}

function showObject({ video, selected }) {
  const object = video.byName.get(selected);
  if (!object) {
    const hint = "Click anything in the frame to see what it is, and why it was kept or dropped.";
    return fill(byId("object"), element("p", { className: "dim" }, hint));
  }
  const verdict = object.kept ? `Kept as id ${object.id}` : "Not kept";
  const entry = ([term, value]) => [element("dt", {}, term), element("dd", {}, value)];
  fill(
    byId("object"),
    element("h2", {}, swatch(video.colourOf(selected)), video.titleOf(selected)),
    element("p", {}, element("strong", {}, verdict), object.reason && `: ${object.reason}`),
    element("dl", {}, facts(video, object).flatMap(entry)),
  );
}

function showNotes({ video, frame, selected }) {
  const here = (items) => items.filter((one) => one.frame === frame && one.name === selected);
  const donor = (flag) => `frame ${flag.donor}`;
  const notes = [
    ...here(video.doubtful).map(({ reason }) => `Doubtful here: ${reason}.`),
    ...here(video.corrections).map(
      (flag) => `Corrected here: ${counted(flag.added_pixels, "pixel")} added from ${donor(flag)}.`,
    ),
    ...here(video.leftAlone).map(
      (flag) => `Smaller here than in ${donor(flag)}, but left alone: ${EXCUSES[flag.verdict]}.`,
    ),
  ];
  fill(
    byId("notes"),
    notes.map((note) => element("p", {}, note)),
  );
}

export function startInspector() {
  watch(["video", "selected"], showObject);
  watch(["video", "selected", "frame"], showNotes);
}
