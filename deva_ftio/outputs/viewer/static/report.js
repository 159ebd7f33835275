// The viewer as `report.html`.

import { choiceCheckbox, startChoice } from "viewer/choice";
import { byId, commandBox, element, fill } from "viewer/dom";
import { shortcut } from "viewer/keys";
import { run, update } from "viewer/state";
import { startViewer } from "viewer/viewer";

startChoice();
startViewer(choiceCheckbox);
shortcut(["Escape"], "Select nothing", () => update({ selected: null }));
if (run.reviewCommand) {
  const hint = element("p", { className: "dim" }, "To add, fix, merge or split objects:");
  fill(byId("tools"), hint, commandBox(run.reviewCommand));
}
