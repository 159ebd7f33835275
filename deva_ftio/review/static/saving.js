// Publishing the results, and the command that gives the same.

import { change } from "review/server";
import { button, byId, commandBox, element } from "viewer/dom";
import { shortcut } from "viewer/keys";
import { run, watch } from "viewer/state";

const save = button("Save results", () => change("save"), {
  className: "primary",
  title: "Ctrl+S",
});
const standing = element("span", { id: "saved", className: "dim", role: "status" });
const failure = element("p", { id: "save-problem", className: "bad", role: "alert" });
const replay = element(
  "div",
  { id: "replay", hidden: true },
  element("p", { className: "dim" }, "This command replays the edits to the same masks:"),
  commandBox(run.command),
);

function show({ status }) {
  if (!status) return;
  const { isSaving, isSaved, isBusy, saveProblem, saves, edits } = status;
  const atRest = isSaved ? "Up to date" : "Not saved yet";
  save.disabled = isSaving || isBusy;
  standing.textContent = isSaving ? "Saving…" : atRest;
  failure.textContent = saveProblem;
  replay.hidden = isSaved && !saves && !edits.length;
}

export function startSaving() {
  const note = element(
    "p",
    { className: "dim", title: run.editsFile },
    "Each edit is in edits.yaml at once. Saving writes the masks and all other results.",
  );
  const notices = run.notices.map((text) => element("p", { className: "notice" }, text));
  const bar = element("div", { className: "bar" }, save, standing);
  byId("tools").parentElement.append(
    element("section", { id: "saving" }, notices, bar, failure, note, replay),
  );
  watch(["status"], show);
  shortcut(["Ctrl+s"], "Save the results", () => change("save"));
}
