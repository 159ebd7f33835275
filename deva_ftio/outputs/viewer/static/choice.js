// The report cannot change a run, so ticking proposals gives the command that keeps only those.

import { button, byId, commandBox, element, fill } from "viewer/dom";
import { run, state } from "viewer/state";

const ticked = new Map(); // by video, the names to keep

const isPlain = (text) => /^[\w./-]+$/.test(text);

function forHydra(text) {
  const escaped = text
    .replace(/(\\*)\$\{/g, "$1$1\\${")
    .replace(/(\\*)('|$)/g, (_, slashes, quote) => slashes + slashes + (quote && "\\'"));
  return isPlain(text) ? text : `'${escaped}'`;
}

const forShell = (word) => `'${word.replaceAll("'", `'"'"'`)}'`;

function command() {
  const isUntouched = (name) => name.includes("/") && !ticked.has(name.replace(/\/[^/]*$/, ""));
  const prefix = (video) => (run.videos.length + run.failures.length > 1 ? `${video}/` : "");
  const names = [...ticked].flatMap(([video, kept]) => [...kept].map((one) => prefix(video) + one));
  const only = [...run.only.filter(isUntouched), ...names].map(forHydra);
  return `${run.command} ${forShell(`selection.only=[${only}]`)}`;
}

function untickAll() {
  ticked.set(state.video.name, new Set());
  for (const checkbox of byId("proposals").querySelectorAll("input")) checkbox.checked = false;
  showCommand();
}

function showCommand() {
  const say = (text, ...more) => {
    const untick = button("Untick all", untickAll, { className: "link" });
    fill(byId("choice"), element("p", {}, text, " ", untick), ...more);
  };
  const emptied = [...ticked].find(([, kept]) => !kept.size);
  if (emptied) say(`Tick at least one proposal of ${emptied[0]}.`);
  else if (ticked.size) say("This command keeps only the ticked proposals.", commandBox(command()));
  else say("Tick the proposals that you want, and the command for that appears here.");
}

export function choiceCheckbox(video, { name, kept }) {
  const owner = video.ownerOf(name);
  const isPart = owner !== name;
  const chosen = () => ticked.get(video.name) ?? new Set(video.kept);
  const checkbox = element("input", {
    type: "checkbox",
    ariaLabel: `Keep ${name}`,
    title: isPart ? `${name} was joined to ${owner}, and is kept or dropped with it` : "",
    checked: ticked.has(video.name) || isPart ? chosen().has(owner) : kept,
    disabled: !run.command,
    onchange() {
      ticked.set(video.name, chosen());
      chosen()[checkbox.checked ? "add" : "delete"](owner);
      const family = byId("proposals").querySelectorAll(`[data-owner=${owner}]`);
      for (const other of family) other.checked = checkbox.checked;
      showCommand();
    },
  });
  checkbox.dataset.owner = owner;
  return checkbox;
}

export function startChoice() {
  if (run.command) showCommand();
}
