// Painting a mask by hand, starting from what is on screen.

import { expand } from "viewer/masks";
import { state } from "viewer/state";

/** A copy of the draft's mask or else, for a fix, of the object's. */
export async function maskToPaintOn(draft) {
  const { video } = state;
  if (draft.mask) return draft.mask.slice();
  const id = video.byName.get(draft.object)?.id;
  const ids = expand(id && (await video.runs("result", draft.frame)), video.shape);
  return ids.map((one) => Number(one === id));
}

/** Set the pixels within `radius` of the line between two places, given as shares of the frame. */
export function paintLine(mask, from, to, radius, value) {
  const [height, width] = state.video.shape;
  const [[x0, y0], [x1, y1]] = [from, to].map(([x, y]) => [x * width - 0.5, y * height - 0.5]);
  const squaredLength = (x1 - x0) ** 2 + (y1 - y0) ** 2 || 1;
  const [left, right] = extent(x0, x1, radius, width);
  const [top, bottom] = extent(y0, y1, radius, height);
  for (let y = top; y <= bottom; y++) {
    for (let x = left; x <= right; x++) {
      const along = ((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / squaredLength;
      const share = Math.max(0, Math.min(1, along));
      const distance = Math.hypot(x - x0 - share * (x1 - x0), y - y0 - share * (y1 - y0));
      if (distance <= radius) mask[y * width + x] = value;
    }
  }
}

function extent(one, other, radius, size) {
  const [low, high] = [Math.min(one, other) - radius, Math.max(one, other) + radius];
  return [Math.max(0, Math.floor(low)), Math.min(size - 1, Math.ceil(high))];
}
