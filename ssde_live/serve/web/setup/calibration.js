// The guided calibration. The daemon holds the takes, and the dialog keeps asking it, so every phone shows the same.

import { api, withQuery } from "../daemon.js";
import { button, byId, html, show } from "../dom.js";
import { confirmed } from "../questions.js";
import { counted } from "../words.js";

const SUGGESTED_M = [1, 2, 3];
const COUNTDOWN_S = 3;
const POLL_MS = 500;
const WALK_PROMPTS = {
  near: "Talk about 1 m from the microphone.",
  walk: "Keep talking, and walk to the farthest place that matters, at least 3 m away.",
  far: "Stay there, face the microphone and keep talking.",
};

const dialog = byId("calibration");
let session = null; // one opening of the dialog
let rowCount = 0;

// A row shows the daemon's take at `takeM`, or else is a field that holds `typed`. What is typed never picks a take.
const newRow = (typed) => ({ key: `row-${++rowCount}`, typed: String(typed), takeM: null, isEdited: false });

export function openCalibration(source, channel, name) {
  session = {
    pathTo: (tail) => withQuery(`api/channels/${channel}/calibration${tail}`, { source }),
    status: null, // null while the daemon's state is not known
    rows: SUGGESTED_M.map(newRow),
    countdown: null,
    startedHere: null, // the path that stops the recording which this page began
    isWaiting: false,
    changes: 0,
    outcome: null, // the daemon's note on the last change, which it gives only once
    refusal: null,
    lostBecause: null,
  };
  show(byId("calibration-title"), `Calibrate ${name}`);
  draw();
  dialog.showModal();
  follow(session);
}

async function follow(own) {
  while (own === session) {
    const changes = own.changes;
    const answer = await api("GET", own.pathTo("")).catch((error) => error);
    if (own !== session) return;
    if (changes === own.changes && !own.isWaiting) {
      own.lostBecause = answer instanceof Error ? answer.message : null;
      if (own.lostBecause) Object.assign(own, { status: null, outcome: null, refusal: null });
      else take(answer);
      draw();
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

// One change at a time, so that a second tap does nothing.
async function change(method, tail, body) {
  const own = session;
  if (!own || own.isWaiting) return;
  Object.assign(own, { isWaiting: true, refusal: null, outcome: null });
  draw();
  const answer = await api(method, own.pathTo(tail), body).catch((error) => error);
  Object.assign(own, { isWaiting: false, changes: own.changes + 1 });
  if (own !== session) return;
  const isOfCalibration = !tail; // and not of a take or the walk test
  if (answer instanceof Error) own.refusal = answer.message;
  else if (isOfCalibration) take({ ...answer, note: null }, answer.note);
  else take(answer);
  draw();
  // On a phone, either may lie outside what is on the screen.
  if (own.refusal) byId("calibration-problem").scrollIntoView({ block: "nearest" });
  else if (isOfCalibration) byId("calibration-title").focus();
}

function take(status, outcome = session.outcome) {
  const { rows } = Object.assign(session, { status, outcome });
  for (const row of rows) if (!takeOf(row)) row.takeM = null;
  for (const { distance_m } of status.takes.filter((each) => !rows.some((row) => row.takeM === each.distance_m))) {
    const free = rows.filter((row) => row.takeM === null && (row === session.countdown?.row || !row.isEdited));
    const gapM = (row) => (row === session.countdown?.row && Number(row.typed) === distance_m ? -1 : Math.abs(row.typed - distance_m));
    const row = free.sort((a, b) => gapM(a) - gapM(b))[0] ?? rows[rows.push(newRow(distance_m)) - 1];
    Object.assign(row, { takeM: distance_m, typed: String(distance_m) });
  }
  if (!isRecording() && !session.countdown) session.startedHere = null;
}

const takeOf = (row) => session.status?.takes.find((each) => each.distance_m === row.takeM);
const isRecording = () => [session.status?.walk, ...(session.status?.takes ?? [])].some((each) => each?.state === "recording");
const isBusy = () => !session.status || session.isWaiting || Boolean(session.countdown) || isRecording();
const goodTakes = () => session.status?.takes.filter((each) => each.state === "done" || each.has_earlier) ?? [];

// Time to take one's place. `row` is null for the walk test.
async function countDown(row, tail, stopTail, body) {
  const own = session;
  const countdown = (own.countdown = { row, leftS: COUNTDOWN_S });
  own.refusal = null;
  for (; countdown.leftS > 0; countdown.leftS--) {
    draw();
    await new Promise((resolve) => setTimeout(resolve, 1000));
    if (own !== session || own.countdown !== countdown) return;
  }
  own.startedHere = stopTail;
  await change("POST", tail, body);
  if (own.refusal) own.startedHere = null;
  own.countdown = null;
  draw();
}

function stop(tail) {
  if (session.countdown?.leftS) session.countdown = null;
  else change("DELETE", tail);
  draw();
}

function record(row) {
  if (!(byId(row.key)?.reportValidity() ?? true) || !byId("take-seconds").reportValidity()) return;
  const distance_m = row.takeM ?? Number(row.typed);
  const own = session.rows.find((each) => each.takeM === distance_m) ?? row;
  countDown(own, "/takes", `/takes/${distance_m}`, { distance_m, duration_s: byId("take-seconds").valueAsNumber });
}

function draw() {
  if (!session) return;
  const { status, rows, outcome, refusal, lostBecause } = session;
  byId("calibration-steps").hidden = !status;
  show(byId("takes"), rows.map(takeRow));
  show(byId("calibration-problem"), lostBecause ?? refusal);
  show(byId("calibration-note"), status?.note);
  show(byId("calibration-outcome"), outcome);
  show(byId("calibration-result"), status?.in_use && result(status.in_use));
  show(byId("walk"), status?.in_use && walkTest(status.walk));
  byId("in-use").hidden = !status?.in_use;
  byId("finish").ariaDisabled = isBusy() || !goodTakes().length;
  byId("retire").ariaDisabled = byId("erase-takes").ariaDisabled = isBusy();
  byId("erase-takes").hidden = !status?.takes.length;
}

function takeRow(row) {
  const [take, countdown] = [takeOf(row), session.countdown?.row === row ? session.countdown : null];
  const oninput = ({ target }) => Object.assign(row, { typed: target.value, isEdited: true });
  const field = { id: row.key, type: "number", min: 0.2, max: 20, step: "any", required: "", "aria-label": "Distance in metres" };
  const remove = async () => {
    const isSure = !goodTakes().includes(take) || (await confirmed(`Remove the take at ${row.takeM} m?`, "You would have to record it again.", "Remove"));
    if (isSure) change("DELETE", `/takes/${take.distance_m}`);
  };
  const isActive = countdown || take?.state === "recording";
  return html(
    "li",
    { class: countdown ? "" : take?.state, "data-key": row.key },
    take
      ? html("b", {}, `${take.distance_m} m`)
      : html("label", { class: "inline" }, html("input", { ...field, value: row.typed, readonly: countdown && "", oninput }), "m"),
    html(
      "div",
      { class: "actions" },
      isActive
        ? button("Stop", () => stop(`/takes/${row.takeM ?? row.typed}`))
        : button(take ? "Repeat" : "Record", () => record(row), { isOff: isBusy() }),
      take && !isActive && button("Remove", remove, { class: "quiet", isOff: isBusy(), "aria-label": `Remove the take at ${row.takeM} m` }),
    ),
    progress(countdown, take, takeWords(take)),
  );
}

function takeWords(take) {
  if (take?.state === "refused") return take.has_earlier ? `${take.reason} The earlier take still counts.` : take.reason;
  return { recording: "Talk now", done: "Done" }[take?.state] ?? "Not recorded";
}

function progress(countdown, recording, words) {
  return html(
    "div",
    { class: "progress" },
    html("p", { role: "status" }, countdown ? `Take your place: ${Math.max(countdown.leftS, 1)}` : words),
    !countdown && recording?.state === "recording" && html("progress", { max: 1, value: recording.progress, "aria-label": "Progress" }),
  );
}

// The advice promises an error only where the takes have shown one.
function result({ distances_m, verdict, advice }) {
  return [
    html("b", {}, `Calibrated at ${distances_m.join(", ")} m.`),
    html("span", { class: verdict === "poor" ? "caution" : "muted" }, ` ${advice}`),
  ];
}

function walkTest(walk) {
  const countdown = session.countdown?.row === null ? session.countdown : null;
  const isActive = countdown || walk?.state === "recording";
  const offer = "It takes half a minute, and shows whether the microphone tells near from far. Start 1 m from it.";
  const outcome = walk?.reason?.replace(session.status.in_use.advice, ""); // the advice stands just above
  const words = walk?.state === "recording" ? WALK_PROMPTS[walk.step] : (outcome ?? offer);
  const action = isActive
    ? button("Stop", () => stop("/walk"), { "aria-label": "Stop the walk test" })
    : button(walk ? "Repeat" : "Start", () => countDown(null, "/walk", "/walk"), { isOff: isBusy(), "aria-label": "Start the walk test" });
  return html(
    "li",
    { class: countdown ? "" : walk?.verdict === "poor" ? "refused" : walk?.state },
    html("b", {}, "Walk test"),
    html("div", { class: "actions" }, action),
    progress(countdown, walk, words),
  );
}

byId("add-take").onclick = () => {
  session.rows.push({ ...newRow(""), isEdited: true });
  draw();
  byId(session.rows.at(-1).key).focus();
};
byId("finish").onclick = () => !isBusy() && goodTakes().length && change("POST", "");
byId("retire").onclick = async () => {
  const text = "Its distances will be uncalibrated. The file is kept in the state folder under another name.";
  if (!isBusy() && (await confirmed("Remove this calibration?", text, "Remove"))) change("DELETE", "");
};
byId("erase-takes").onclick = async () => {
  const title = `Erase ${counted(session.status.takes.length, "take")}?`;
  if (!isBusy() && (await confirmed(title, "The calibration in use stays as it is.", "Erase"))) change("DELETE", "/takes");
};
dialog.onclose = () => {
  // Nobody is talking any more. A recording that another phone began is left alone.
  const tail = isRecording() && session.startedHere;
  if (tail) api("DELETE", session.pathTo(tail)).catch(() => {});
  session = null;
};
