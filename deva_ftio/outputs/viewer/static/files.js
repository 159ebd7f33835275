// Loading a video's files. A page opened from disk may not fetch, so data comes as scripts.

import { element } from "viewer/dom";
import { run } from "viewer/state";

function urlOf(video, file) {
  return run.embedded[file] ?? `report/${encodeURIComponent(video)}/${file}`;
}

function missing(video, file) {
  return new Error(`Cannot load ${file} of ${video}. ${run.whenMissing}`);
}

export function loadData(video, file) {
  return new Promise((resolve, reject) => {
    const script = element("script", {
      src: urlOf(video, file),
      onload: () =>
        script.data.problem ? reject(new Error(script.data.problem)) : resolve(script.data),
      onerror: () => reject(missing(video, file)),
    });
    document.head.append(script);
    script.remove();
  });
}

export async function loadPicture(video, frame) {
  const image = element("img", { src: urlOf(video, `${frame}.jpg`) });
  await image.decode().catch(() => Promise.reject(missing(video, `${frame}.jpg`)));
  return image;
}

/** Keeps the promises that were asked for last. One that fails is tried again next time. */
export class RecentLoads {
  #loads = new Map();

  constructor(capacity) {
    this.capacity = capacity;
  }

  get(key, load) {
    let promise = this.#loads.get(key);
    if (!promise) {
      promise = load();
      promise.catch(() => this.#loads.delete(key));
    }
    this.#loads.delete(key);
    this.#loads.set(key, promise);
    if (this.#loads.size > this.capacity) this.#loads.delete(this.#loads.keys().next().value);
    return promise;
  }
}
