// One video: what `view.py` says of it, and its pictures and masks on demand.

import { loadData, loadPicture, RecentLoads } from "viewer/files";
import { unpack } from "viewer/masks";
import { run, state, update } from "viewer/state";

const UNMATCHED = [235, 235, 235];
const PICTURES_AHEAD = 6;

class Video {
  #chunks = new RecentLoads(16);
  #pictures = new RecentLoads(48);

  constructor(description) {
    Object.assign(this, description);
    this.length = this.numbers.length;
    this.byName = new Map(this.objects.map((object) => [object.name, object]));
    this.kept = this.layers.result.names.filter(Boolean);
    this.keptBeforeEdits = new Map(this.automatic.map((name, id) => [name, id]));
    this.wholes = new Map(this.joins.map(({ part, whole }) => [part, whole]));
  }

  picture(frame) {
    return this.#pictures.get(frame, () => loadPicture(this.name, frame));
  }

  async runs(layer, frame) {
    const file = `${layer}-${Math.floor(frame / this.chunk)}.js`;
    const chunk = await this.#chunks.get(file, () => loadData(this.name, file).then(unpack));
    return chunk[frame % this.chunk];
  }

  /** Start loading what playing on from `frame` will need. Drawing reports any failure. */
  prefetch(layers, frame) {
    const last = Math.min(this.length - 1, frame + PICTURES_AHEAD);
    for (let next = frame + 1; next <= last; next++) this.picture(next);
    Promise.allSettled(layers.map((layer) => this.runs(layer, last)));
  }

  /** The object that a proposal ended up in: itself, unless it was joined to another. */
  ownerOf(name) {
    const seen = new Set();
    while (!this.byName.get(name)?.kept && this.wholes.has(name) && !seen.has(name)) {
      seen.add(name);
      name = this.wholes.get(name);
    }
    return name;
  }

  /** The same in every view, and through all edits. Without edits it is also the overlay's. */
  colourOf(name) {
    if (!name) return UNMATCHED;
    const owner = this.ownerOf(name);
    const number = Number(owner.slice(1));
    const others = this.automatic.length + (owner.startsWith("a") ? number - 1 : number + 7);
    const id = this.keptBeforeEdits.get(owner) ?? others;
    return run.palette[(id - 1) % run.palette.length];
  }

  titleOf(name) {
    return [name, this.byName.get(name)?.class].filter(Boolean).join(" ");
  }

  /** The stretches of frames that hold the object, each as first and one past the last. */
  spansOf(name) {
    return this.spans[name] ?? [];
  }

  /** The used frame that is nearest to the input's frame `number`. */
  frameNear(number) {
    const distance = (frame) => Math.abs(this.numbers[frame] - number);
    return this.numbers.reduce((best, _, at) => (distance(at) < distance(best) ? at : best), 0);
  }
}

let latestRequest = 0;

/** Show a video. `changes(video)` gives the state to show it in. */
export async function openVideo(name, changes = () => ({ frame: 0, selected: null })) {
  const request = ++latestRequest;
  document.body.ariaBusy = true;
  try {
    const video = new Video(await loadData(name, "video.js"));
    if (request === latestRequest) update({ video, problem: null, ...changes(video) });
  } catch (error) {
    if (request === latestRequest) update({ problem: error.message, playing: false });
  }
  if (request === latestRequest) document.body.ariaBusy = false;
}

/** Load the video on screen again, at the same place, unless another is on its way. */
export function reloadVideo() {
  if (document.body.ariaBusy === "true") return null;
  return openVideo(state.video.name, (video) => ({
    selected: video.byName.has(state.selected) ? state.selected : null,
  }));
}
