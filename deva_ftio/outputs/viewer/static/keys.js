// Keyboard shortcuts, and the dialog that lists them.

import { byId, element } from "viewer/dom";
import { state } from "viewer/state";

const SYMBOLS = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓" };
const actions = new Map();

/** `keys` are like "n", "Home" or "Ctrl+Shift+z". One that returns false leaves the key alone. */
export function shortcut(keys, description, action, shown = keys[0]) {
  for (const key of keys) actions.set(key, action);
  const label = shown.replace(/Arrow\w+/, (arrow) => SYMBOLS[arrow]);
  const term = element("dt", {}, element("kbd", {}, label));
  byId("shortcuts").append(term, element("dd", {}, description));
}

function nameOf({ key, ctrlKey, metaKey, shiftKey }) {
  const isSymbol = key.length === 1 && key.toLowerCase() === key.toUpperCase();
  const base = key === " " ? "Space" : key.length === 1 ? key.toLowerCase() : key;
  const modifiers = [(ctrlKey || metaKey) && "Ctrl", shiftKey && !isSymbol && "Shift"];
  return [...modifiers.filter(Boolean), base].join("+");
}

/** Whether the focused control has its own use for the key. */
function isTaken({ target, key }) {
  if (target.closest("dialog, select, input:not([type=range], [type=checkbox])")) return true;
  if (target.matches("#opacity")) return key.startsWith("Arrow");
  return [" ", "Enter"].includes(key) && target.matches("button, summary, a, [type=checkbox]");
}

export function startKeys() {
  addEventListener("keydown", (event) => {
    const key = nameOf(event);
    if (!state.video || event.altKey || !actions.has(key) || isTaken(event)) return;
    if (actions.get(key)(key) !== false) event.preventDefault();
  });
  // A button that the mouse pressed gives up the focus, so that Space still plays.
  addEventListener("click", ({ target, detail }) => detail && target.closest("button")?.blur());
  byId("show-help").onclick = () => byId("help").showModal();
  shortcut(["?"], "This list", () => byId("help").showModal());
}
