// Drawing over the frame: the draft with its marks, or the mask that is being tracked.

import { ask } from "review/server";
import { byId, element, fill } from "viewer/dom";
import { expand, unpack } from "viewer/masks";
import { paint } from "viewer/paint";
import { state, watch } from "viewer/state";

const canvas = element("canvas", { id: "sketch" });
const markers = element("div", { id: "markers" });
let latestRequest = 0;

/** The object that is being fixed or, for an add, the name that the new one will have. */
function subject({ draft, status, video }) {
  const tracked = status?.edits.slice(status.applied).find((edit) => edit.add ?? edit.fix);
  const added = video.objects.filter(({ name }) => name.startsWith("a"));
  return (draft ? draft.object : tracked?.fix?.object) ?? `a${added.length + 1}`;
}

export function drawMask(mask) {
  const [height, width] = state.video.shape;
  latestRequest++;
  Object.assign(canvas, { height, width });
  if (!mask) return;
  const style = { colour: state.video.colourOf(subject(state)) };
  const image = paint({ codes: mask, styleOf: () => style }, [height, width], 0.5, () => true);
  canvas.getContext("2d").putImageData(image, 0, 0);
}

function marker(kind, [left, top, right, bottom]) {
  const [height, width] = state.video.inputShape;
  const share = (pixels, size) => `${(100 * pixels) / size}%`;
  const style =
    kind === "box"
      ? `inset: ${share(top, height)} ${share(width - right, width)} ` +
        `${share(height - bottom, height)} ${share(left, width)}`
      : `left: ${share(left + 0.5, width)}; top: ${share(top + 0.5, height)}`;
  return element("i", { className: kind, style });
}

/** Of several boxes only the last counts. A stroke makes the mask exact, so no mark counts. */
export function drawMarks(marks) {
  const lastBox = marks.findLast((mark) => mark.box);
  const shown = marks.some((mark) => mark.stroke) ? [] : marks;
  const kindOf = (mark) => ["point", "exclude", "box", "cursor"].find((kind) => mark[kind]);
  const counted = shown.filter((mark) => !mark.box || mark === lastBox);
  fill(
    markers,
    counted.map((mark) => marker(kindOf(mark), mark[kindOf(mark)])),
  );
}

async function drawTracked(frame) {
  const request = ++latestRequest;
  const [runs] = await ask("tracked", { frame }).then(unpack, () => []);
  if (request === latestRequest) drawMask(runs && expand(runs, state.video.shape));
}

function draw({ draft, frame, cursor, status }) {
  const isHere = draft?.frame === frame;
  const [start, stop] = status?.tracking?.span ?? [0, 0];
  byId("stage").classList.toggle("drafting", Boolean(draft));
  drawMarks([...(isHere ? draft.marks : []), ...(draft && cursor ? [{ cursor }] : [])]);
  if (!draft && start <= frame && frame < stop) drawTracked(frame);
  else drawMask(isHere ? draft.mask : null);
}

export function startSketch() {
  byId("stage").append(canvas, markers);
  watch(["video", "frame", "draft", "cursor", "status"], draw);
}
