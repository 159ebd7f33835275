// The ways to look at a frame. A view turns its layers' label maps into a drawing:
// `codes` has a number for each pixel, and `styleOf(code)` says how those pixels look.

const GREEN = [40, 220, 110];
const RED = [255, 60, 70];
const BLUE = [50, 150, 255];
const YELLOW = [255, 205, 40];
const GREY = [200, 200, 200];

/** One layer's objects, each in its colour. `objectOf(label)` names the object, if any. */
function objectsView(id, title, layer, hint, objectOf) {
  return {
    id,
    title,
    hint,
    layers: [layer],
    objectOf: objectOf ?? ((video, label) => video.layers[layer].names[label]),
    draw(video, [codes]) {
      const styleOf = (label) => {
        const name = this.objectOf(video, label);
        return name === undefined ? null : { name, colour: video.colourOf(name) };
      };
      return { codes, styleOf };
    },
  };
}

/** The result against a reference. `kindOf(expected, found)` picks a pixel's entry of `legend`. */
function differenceView(reference, properties, kindOf) {
  return {
    ...properties,
    layers: ["result", ...reference.layers],
    objectOf: result.objectOf,
    draw(video, [found, expected]) {
      // A result has at most 255 ids, so one number holds both labels.
      const codes = found.map((id, pixel) => expected[pixel] * 256 + id);
      const styleOf = (code) => {
        const [label, id] = [Math.floor(code / 256), code % 256];
        const before = label ? reference.objectOf(video, label) : undefined;
        const after = id ? result.objectOf(video, id) : undefined;
        const kind = this.legend[kindOf(video, before, after)];
        return kind ? { ...kind, name: after ?? before } : null;
      };
      return { codes, styleOf };
    },
  };
}

const result = objectsView("result", "Result", "result", "The objects that are kept.");

export const proposals = objectsView(
  "proposals",
  "Proposals",
  "proposals",
  "Every track that the source gave, kept or not.",
);

const before = objectsView(
  "before",
  "Before",
  "proposals",
  "The selected objects as the source gave them, before any repair or edit.",
  (video, label) => {
    const name = video.layers.proposals.names[label];
    const isChosen = [name, video.ownerOf(name)].some((one) => video.keptBeforeEdits.has(one));
    return isChosen ? name : undefined;
  },
);

const truth = objectsView(
  "truth",
  "Truth",
  "truth",
  "The annotation, each object in the colour of its match; white if it has none.",
  (video, label) => {
    const object = video.truth.find((one) => one.label === label);
    return object && object.match;
  },
);

const changes = differenceView(
  before,
  {
    id: "changes",
    title: "Changes",
    legend: {
      added: { text: "added", colour: GREEN },
      removed: { text: "removed", colour: RED },
      moved: { text: "joined, or moved to another object", colour: YELLOW },
      same: { text: "unchanged", colour: GREY, isFaint: true },
    },
  },
  (video, was, is) => {
    if (!was) return is && "added";
    if (!is) return "removed";
    return was === is ? "same" : "moved";
  },
);

const errors = differenceView(
  truth,
  {
    id: "errors",
    title: "Errors",
    legend: {
      missed: { text: "missed", colour: BLUE },
      extra: { text: "too much", colour: RED },
      swapped: { text: "in another object", colour: YELLOW },
      right: { text: "right", colour: GREEN, isFaint: true },
      unmatched: { text: "not in the truth", colour: GREY, isFaint: true },
    },
  },
  (video, expected, found) => {
    if (!found) return expected === undefined ? null : "missed";
    if (expected !== undefined) return expected === found ? "right" : "swapped";
    return video.truth.some(({ match }) => match === found) ? "extra" : "unmatched";
  },
);

const picture = { id: "picture", title: "Picture", hint: "The frame alone.", layers: [] };

/** The views for which the video has the layers. */
export function viewsOf(video) {
  const compared = Object.keys(video.layers)
    .filter((layer) => !["result", "proposals", "truth"].includes(layer))
    .map((method) => objectsView(method, method, method, `The result of method=${method}.`));
  const all = [result, proposals, before, changes, truth, errors, ...compared, picture];
  return all.filter((view) => view.layers.every((layer) => layer in video.layers));
}

export function currentView({ video, view }) {
  return viewsOf(video).find(({ id }) => id === view) ?? result;
}
