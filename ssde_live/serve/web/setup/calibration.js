// The calibration dialog: the calibration in use with its walk test, and the takes for a new one.

import { button, byId, html, show } from "../dom.js";
import { confirmed } from "../questions.js";
import { counted } from "../words.js";
import { CalibrationSession } from "./calibration-session.js";

const DISTANCE_FIELD = {
  type: "number",
  min: 0.2,
  max: 20,
  step: "any",
  required: "",
  "aria-label": "Distance in metres",
};
const WALK_OFFER = "It takes half a minute, and shows whether the microphone tells near from far. Start 1 m from it.";
const WALK_PROMPTS = {
  near: "Stand about 1 m from the microphone, and talk.",
  walk: "Keep talking, and walk to the farthest place that matters, at least 3 m away.",
  far: "Stay there, face the microphone and keep talking.",
};

const dialog = byId("calibration");
let session = null;

export function openCalibration(source, channel, name) {
  session?.close();
  session = new CalibrationSession(source, channel, draw);
  show(byId("calibration-title"), `Calibrate ${name}`);
  draw();
  dialog.showModal();
}

function draw() {
  const { status, rows, isBusy, goodTakes } = session;
  const problem = session.lostBecause ?? session.refusal ?? "";
  const isNewProblem = problem && problem !== byId("calibration-problem").textContent;
  byId("in-use").hidden = !status?.in_use;
  byId("calibration-steps").hidden = !status;
  byId("erase-takes").hidden = !status?.takes.length;
  byId("finish").ariaDisabled = isBusy || !goodTakes.length;
  byId("retire").ariaDisabled = byId("erase-takes").ariaDisabled = isBusy;
  show(byId("calibration-outcome"), session.outcome);
  show(byId("calibration-result"), status?.in_use && result(status.in_use));
  show(byId("walk"), status?.in_use && walkRow(status));
  show(byId("takes"), rows.map(takeRow));
  show(byId("calibration-note"), status?.note);
  show(byId("calibration-problem"), problem);
  if (isNewProblem) byId("calibration-problem").scrollIntoView({ block: "nearest" }); // a phone shows only a part
}

// The advice promises an error only where the takes have shown one.
const result = ({ distances_m, verdict, advice }) => [
  html("b", {}, `Calibrated at ${distances_m.join(", ")} m.`),
  html("span", { class: verdict === "poor" ? "caution" : "muted" }, ` ${advice}`),
];

// A take or the walk test: its title, its buttons, and how far it has got.
function step(row, { title, actions, state, progress, words }) {
  const countdown = session.countdown?.row === row && session.countdown;
  const isRecording = !countdown && state === "recording";
  return html(
    "li",
    { class: !countdown && state, "data-key": row?.key },
    title,
    html("div", { class: "actions" }, countdown || isRecording ? button("Stop", () => session.stop()) : actions),
    html(
      "div",
      { class: "progress" },
      html("p", { role: "status" }, countdown ? `Take your place: ${Math.max(countdown.leftS, 1)}` : words),
      isRecording && html("progress", { max: 1, value: progress, "aria-label": "Progress" }),
    ),
  );
}

function takeRow(row) {
  const take = session.takeOf(row);
  const isOff = session.isBusy;
  const record = () => {
    const fields = [byId(row.key), byId("take-seconds")].filter(Boolean);
    if (fields.every((each) => each.reportValidity())) session.record(row, byId("take-seconds").valueAsNumber);
  };
  const label = `Remove the take at ${row.takeM} m`;
  const remove = async () => {
    const isLoss = session.goodTakes.some(({ distance_m }) => distance_m === take.distance_m);
    if (isLoss && !(await confirmed(`${label}?`, "You would have to record it again.", "Remove"))) return;
    session.change("DELETE", `/takes/${take.distance_m}`);
  };
  return step(row, {
    title: take ? html("b", {}, `${take.distance_m} m`) : distanceField(row),
    actions: [
      button(take ? "Repeat" : "Record", record, { isOff }),
      take && button("Remove", remove, { class: "quiet", isOff, "aria-label": label }),
    ],
    state: take?.state,
    progress: take?.progress,
    words: takeWords(take),
  });
}

function distanceField(row) {
  const oninput = ({ target }) => Object.assign(row, { typed: target.value, isEdited: true });
  const attributes = {
    ...DISTANCE_FIELD,
    id: row.key,
    value: row.typed,
    readonly: session.countdown?.row === row && "",
    oninput,
  };
  return html("label", { class: "inline" }, html("input", attributes), "m");
}

function takeWords(take) {
  if (take?.state === "refused")
    return take.has_earlier ? `${take.reason} The earlier take still counts.` : take.reason;
  return { recording: "Talk now", done: "Done" }[take?.state] ?? "Not recorded";
}

function walkRow({ walk, in_use }) {
  const attributes = { isOff: session.isBusy, "aria-label": `${walk ? "Repeat" : "Start"} the walk test` };
  const outcome = walk?.reason?.replace(in_use.advice, ""); // the advice stands just above
  return step(null, {
    title: html("b", {}, "Walk test"),
    actions: button(walk ? "Repeat" : "Start", () => session.startWalk(), attributes),
    state: walk?.verdict === "poor" ? "refused" : walk?.state,
    progress: walk?.progress,
    words: walk?.state === "recording" ? WALK_PROMPTS[walk.step] : (outcome ?? WALK_OFFER),
  });
}

// What came of it is told at the top of the dialog.
async function changeCalibration(method) {
  await session.change(method);
  if (!session.refusal) byId("calibration-title").focus();
}

byId("add-take").onclick = () => byId(session.addRow().key).focus();
byId("finish").onclick = () => {
  if (!session.isBusy && session.goodTakes.length) changeCalibration("POST");
};
byId("retire").onclick = async () => {
  const text = "Its distances will be uncalibrated. The file is kept in the state folder under another name.";
  if (!session.isBusy && (await confirmed("Remove this calibration?", text, "Remove"))) changeCalibration("DELETE");
};
byId("erase-takes").onclick = async () => {
  const title = `Erase ${counted(session.status.takes.length, "take")}?`;
  const isSure = !session.isBusy && (await confirmed(title, "The calibration in use stays as it is.", "Erase"));
  if (isSure) session.change("DELETE", "/takes");
};
dialog.onclose = () => {
  if (!dialog.open) session.close(); // the event comes late, perhaps after the next opening
};
