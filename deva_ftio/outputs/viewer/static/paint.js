// A drawing as pixels: each region tinted, with an outline.

const FAINT = 0.2;
const UNSELECTED = 0.4;

function packed([red, green, blue], alpha) {
  return new Uint32Array(Uint8ClampedArray.of(red, green, blue, 255 * alpha).buffer)[0];
}

function inks(style, opacity, isSelected) {
  if (!style) return { inside: 0, outline: 0 };
  const selected = isSelected(style.name);
  const strength = (style.isFaint ? FAINT : 1) * (selected === false ? UNSELECTED : 1);
  return {
    inside: packed(style.colour, opacity * strength * (style.text ? 1.5 : 1)),
    outline: packed(selected && !style.text ? [255, 255, 255] : style.colour, strength ** 0.5),
  };
}

/** `isSelected(name)` is null while nothing is selected. */
export function paint({ codes, styleOf }, [height, width], opacity, isSelected) {
  const image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  const known = new Map();
  let last = 0;
  let ink = null;
  for (let pixel = 0; pixel < codes.length; pixel++) {
    const code = codes[pixel];
    if (!code) continue;
    if (code !== last) {
      if (!known.has(code)) known.set(code, inks(styleOf(code), opacity, isSelected));
      [last, ink] = [code, known.get(code)];
    }
    const isInside =
      code === codes[pixel - 1] &&
      code === codes[pixel + 1] &&
      code === codes[pixel - width] &&
      code === codes[pixel + width];
    pixels[pixel] = isInside ? ink.inside : ink.outline;
  }
  return image;
}
