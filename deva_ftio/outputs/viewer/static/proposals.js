// The table of every proposal, kept or not.

import { button, byId, counted, element, fill, row, swatch } from "viewer/dom";
import { goTo, state, watch } from "viewer/state";

const PAGE = 300; // rows; a long video can have many thousands

let checkboxOf = null;
let count = PAGE;

/** Select the object, on a frame and in a view that show it. */
function reveal({ name, kept }) {
  const spans = state.video.spansOf(name);
  const isHere = spans.some(([start, stop]) => start <= state.frame && state.frame < stop);
  const frame = isHere || !spans.length ? state.frame : spans[0][0];
  goTo(frame, { selected: name, view: kept ? "result" : "proposals" });
  byId("stage").scrollIntoView({ block: "nearest" });
}

function columnsOf(video) {
  const label = ({ name }) => [swatch(video.colourOf(name)), name];
  const columns = [
    ["keep", (one) => checkboxOf(video, one)],
    ["name", (one) => button(label(one), () => reveal(one), { className: "link" })],
    ["id", (one) => one.id, "id"],
    ["class", (one) => one.class, "class"],
    ["N", (one) => one.N],
    ["S", (one) => one.S.toFixed(2)],
    ["C", (one) => one.C.toFixed(1)],
    ["saliency", (one) => one.saliency?.toFixed(2), "saliency"],
    ["why", (one) => `${one.kept ? "kept" : "not kept"}: ${one.reason}`],
  ];
  return columns.filter(([, , key]) => !key || video.objects.some((one) => one[key]));
}

function showTable({ video }) {
  const words = byId("search").value.toLowerCase().trim();
  const found = video.objects.filter((one) =>
    `${video.titleOf(one.name)} ${one.reason}`.toLowerCase().includes(words),
  );
  const columns = columnsOf(video);
  const rowOf = (object) => {
    const cells = columns.map(([, cellOf]) => cellOf(object));
    return Object.assign(row(cells), { className: object.kept ? "kept" : "dim" });
  };
  const focused = byId("proposals").querySelector("input:focus")?.ariaLabel;
  fill(
    byId("proposals"),
    element(
      "thead",
      {},
      row(
        columns.map(([title]) => title),
        "th",
      ),
    ),
    element("tbody", {}, found.slice(0, count).map(rowOf)),
  );
  byId("proposals").querySelector(`[aria-label="${focused}"]`)?.focus({ preventScroll: true });
  showCounts(video, found);
}

function showMore() {
  count *= 2;
  showTable(state);
}

function showCounts(video, found) {
  Object.assign(byId("more"), {
    hidden: found.length <= count,
    textContent: `Show more (${found.length - count} left)`,
    onclick: showMore,
  });
  const total = counted(video.objects.length, "proposal");
  byId("proposal-count").textContent = `${video.kept.length} kept of ${total}`;
}

/** `checkbox(video, object)` makes the control that keeps or drops a proposal. */
export function startProposals(checkbox) {
  checkboxOf = checkbox;
  watch(["video"], showTable);
  byId("search").oninput = () => showTable(state);
}
