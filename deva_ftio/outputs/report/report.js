const previews = JSON.parse(document.getElementById("previews").textContent);

document.querySelectorAll(".video").forEach((section, place) => {
  const frames = previews[place];
  const find = (selector) => section.querySelector(selector);
  const slider = find("input"), picture = find(".picture");
  let layer = "result";

  const names = [...new Set(frames.flatMap((frame) => Object.keys(frame.layers))), "none"];
  const buttons = names.map((name) => {
    const button = document.createElement("button");
    button.textContent = name;
    button.onclick = () => { layer = name; show(); };
    return button;
  });

  function tag([name, x, y]) {
    const span = document.createElement("span");
    span.textContent = name;
    Object.assign(span.style, { left: `${x}%`, top: `${y}%` });
    return span;
  }

  function show() {
    const frame = frames[slider.value];
    picture.src = frame.picture;
    find(".layer").hidden = !frame.layers[layer];
    if (frame.layers[layer]) find(".layer").src = frame.layers[layer];
    find(".tags").replaceChildren(...(frame.tags[layer] ?? []).map(tag));
    find("output").textContent = frame.name;
    for (const button of buttons) button.ariaPressed = button.textContent === layer;
  }

  picture.onload = () => picture.classList.toggle("upright", picture.naturalHeight > picture.naturalWidth);
  find(".layers").append(...buttons);
  slider.max = frames.length - 1;
  slider.oninput = show;
  show();
});
