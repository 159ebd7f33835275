// Talking to the server. `state.status` is its latest word on the video that is on screen.

import { run, state, update, watch } from "viewer/state";
import { showRun } from "viewer/summary";
import { reloadVideo } from "viewer/video";

const BUSY_POLL = 150; // milliseconds
const IDLE_POLL = 1000;
const LOST =
  "The server does not answer. Your edits are on disk: start deva-ftio-review again, " +
  "and open the address that it prints.";

let queue = Promise.resolve();
let timer = null;
let pollProblem = null;

export async function ask(action, fields = {}) {
  const body = JSON.stringify({ action, video: state.video.name, ...fields });
  // Without a referrer a browser would hide the origin, which the server checks.
  const request = { method: "POST", body, referrerPolicy: "origin" };
  const response = await fetch("action", request).catch(() => null);
  if (!response || response.status === 403) throw new Error(LOST);
  if (response.status >= 500) throw new Error("The server failed; its terminal says why.");
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.problem);
  return answer;
}

async function accept(status) {
  if (status.video !== state.video.name) return;
  if (status.version !== state.video.version) await reloadVideo();
  if (status.saves !== (state.status ?? status).saves) {
    Object.assign(run, await ask("summary"));
    showRun();
  }
  const isNews = JSON.stringify(status) !== JSON.stringify(state.status);
  if (isNews && status.video === state.video.name) update({ status });
}

/** Requests go one at a time, so that a late answer never replaces a newer one. */
function inTurn(task) {
  queue = queue.then(task).finally(() => {
    clearTimeout(timer);
    timer = setTimeout(
      poll,
      state.status?.isBusy || state.status?.isSaving ? BUSY_POLL : IDLE_POLL,
    );
  });
  return queue;
}

function poll() {
  inTurn(async () => {
    try {
      await accept(await ask("status"));
      if (pollProblem === state.problem) update({ problem: null });
    } catch (error) {
      pollProblem = error.message;
      update({ problem: pollProblem });
    }
  });
}

/** Ask for a change. Resolves to whether it was made; if not, the page says why. */
export function change(action, fields = {}) {
  const video = state.video.name;
  return inTurn(async () => {
    try {
      const status = await ask(action, { video, revision: state.status?.revision, ...fields });
      update({ problem: null });
      await accept(status);
      return true;
    } catch (error) {
      update({ problem: error.message });
      return false;
    }
  });
}

export const applyEdit = (edit) => change("apply", { edit });

export function startPolling() {
  watch(["video"], ({ video, status }) => status?.video !== video.name && poll());
}
