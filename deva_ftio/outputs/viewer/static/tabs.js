// Switching between views, and the legend of the one on screen.

import { button, byId, element, fill, swatch } from "viewer/dom";
import { shortcut } from "viewer/keys";
import { state, update, watch } from "viewer/state";
import { currentView, viewsOf } from "viewer/views";

function showTabs({ video }) {
  const tabs = viewsOf(video).map(({ id, title }, place) =>
    button(title, () => update({ view: id }), { value: id, title: `Key ${place + 1}` }),
  );
  fill(byId("views"), tabs);
}

function showCurrent() {
  const { id, hint, legend } = currentView(state);
  for (const tab of byId("views").children) tab.ariaPressed = tab.value === id;
  const entry = ({ text, colour }) => element("span", {}, swatch(colour), text);
  fill(byId("legend"), hint ?? Object.values(legend).map(entry));
}

export function startTabs() {
  watch(["video"], showTabs);
  watch(["video", "view"], showCurrent);
  byId("opacity").oninput = ({ target }) => update({ opacity: Number(target.value) });
  const show = (key) => update({ view: viewsOf(state.video)[key - 1]?.id ?? state.view });
  shortcut([..."123456789"], "Switch the view", show, "1 to 9");
}
