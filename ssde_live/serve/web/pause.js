// The pause switch.

import { box } from "./box.js";
import { api } from "./daemon.js";
import { byId, show } from "./dom.js";
import { redraw } from "./redraw.js";
import { dayAndTime } from "./words.js";

const READING_MS = 10_000;

let status = null;
let failure = null; // of the last press

export async function fetchPause() {
  const before = status;
  const answer = await api("GET", "api/pause").catch(() => null);
  if (!answer || status !== before) return;
  status = answer;
  // The daemon answers again. After a mere blip of the network, the failure stays for long enough to be read.
  if (failure?.hello !== box.hello || performance.now() - failure.atMs > READING_MS) failure = null;
}

export function pauseNotices() {
  const notices = [];
  if (failure && failure.wantsPause !== box.isPaused) {
    notices.push(["bad", `Detection was not ${failure.wantsPause ? "paused" : "resumed"}.`, failure.reason]);
  }
  if (!box.isOnline || status?.paused !== box.isPaused) return notices;
  if (status.paused) {
    const until = status.until ? dayAndTime(status.until) : "you resume it";
    notices.push(["warn", "Detection is paused", `until ${until}. ${status.note ?? ""}`]);
  } else if (status.note) {
    notices.push(["warn", "Detection has resumed, but that was not stored.", status.note]);
  }
  return notices;
}

export function drawPause() {
  show(byId("pause"), box.isPaused ? "Resume" : "Pause");
}

async function setPaused(wantsPause, body) {
  try {
    [status, failure] = [await api(wantsPause ? "POST" : "DELETE", "api/pause", body), null];
  } catch (error) {
    failure = { wantsPause, reason: error.message, hello: box.hello, atMs: performance.now() };
  }
  redraw();
}

byId("pause").onclick = () => (box.isPaused ? setPaused(false) : byId("pause-dialog").showModal());
byId("pause-dialog").onsubmit = ({ submitter }) => setPaused(true, { duration_s: Number(submitter.value) || null });
