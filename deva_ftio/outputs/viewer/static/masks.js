// Run-length encoded label maps, as `assets.py` packs them.

const ARRAYS = { 1: Uint8Array, 2: Uint16Array, 4: Uint32Array };

async function inflate({ size, data }) {
  const bytes = Uint8Array.from(atob(data), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new ARRAYS[size](await new Response(stream).arrayBuffer());
}

/** The runs of each frame of a chunk, or null for a frame that has no mask. */
export async function unpack(chunk) {
  const [lengths, labels] = await Promise.all([inflate(chunk.lengths), inflate(chunk.labels)]);
  let end = 0;
  return chunk.counts.map((count) => {
    const start = end;
    end += count;
    if (!count) return null;
    return { lengths: lengths.subarray(start, end), labels: labels.subarray(start, end) };
  });
}

/** The label of each pixel, in reading order. */
export function expand(runs, [height, width]) {
  const pixels = new Uint32Array(height * width);
  let start = 0;
  runs?.lengths.forEach((length, run) => {
    if (runs.labels[run]) pixels.fill(runs.labels[run], start, start + length);
    start += length;
  });
  return pixels;
}

/** For each object, largest first, a point inside it. Its centroid may lie outside. */
export function anchors(runs, [, width]) {
  const objects = new Map();
  let start = 0;
  runs?.lengths.forEach((length, run) => {
    const label = runs.labels[run];
    if (label) {
      if (!objects.has(label)) objects.set(label, { label, area: 0, rowSum: 0, middles: [] });
      const object = objects.get(label);
      const y = Math.floor(start / width);
      object.area += length;
      object.rowSum += y * length;
      object.middles.push({ x: (start % width) + length / 2, y, length });
    }
    start += length;
  });
  const located = [...objects.values()].map(({ label, area, rowSum, middles }) => {
    const merit = ({ y, length }) => length - 3 * Math.abs(y - rowSum / area);
    return { label, area, ...middles.reduce((a, b) => (merit(b) > merit(a) ? b : a)) };
  });
  return located.sort((a, b) => b.area - a.area);
}
