// The viewer as the review page.

import { editCheckbox, startActions } from "review/actions";
import { startHistory } from "review/history";
import { startMarking } from "review/marking";
import { startSaving } from "review/saving";
import { startPolling } from "review/server";
import { startSketch } from "review/sketch";
import { startToolbar } from "review/toolbar";
import { startWarmup } from "review/warmup";
import { shortcut } from "viewer/keys";
import { state, update, watch } from "viewer/state";
import { startViewer } from "viewer/viewer";

Object.assign(state, {
  status: null, // see server.js
  draft: null, // see draft.js
  tool: "point",
  cursor: null, // the keyboard's, in the input's pixels
  merging: null, // the object that the next one selected is merged into
  warm: null, // the frame that SAM 2 has encoded last
});

let videoName = null;

function forgetOtherVideo({ video }) {
  if (video.name === videoName) return;
  videoName = video.name;
  update({ status: null, draft: null, cursor: null, merging: null });
}

function escape() {
  update(state.draft || state.merging ? { draft: null, merging: null } : { selected: null });
}

watch(["video"], forgetOtherVideo);
startViewer(editCheckbox);
startPolling();
startWarmup();
startHistory();
startActions();
startSketch();
startToolbar();
startMarking();
startSaving();
shortcut(["Escape"], "Discard the add or fix, or select nothing", escape);
