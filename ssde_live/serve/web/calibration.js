// The guided calibration. The daemon holds the takes, so closing this loses nothing.

import { api } from "./daemon.js";
import { byId, fromTemplate, setText } from "./dom.js";

const DISTANCES_M = [1, 2, 3];
const COUNTDOWN_S = 3;
const POLL_MS = 400;

const dialog = byId("calibration");
let [path, status, note, countdown, poller] = ["", null, null, null, null];

export async function openCalibration(channel, name) {
  [path, status, note] = [`api/channels/${channel}/calibration`, { takes: [], in_use: null }, null];
  byId("calibration-title").textContent = `Calibrate ${name}`;
  byId("takes").replaceChildren();
  await step("GET");
  const begunM = status.takes.map((take) => take.distance_m);
  const distancesM = [...new Set([...begunM, ...DISTANCES_M])].slice(0, Math.max(begunM.length, DISTANCES_M.length));
  byId("takes").replaceChildren(...distancesM.sort((a, b) => a - b).map(newRow));
  draw();
  dialog.showModal();
  clearInterval(poller);
  poller = setInterval(() => isRecording() && step("GET"), POLL_MS);
}

const isRecording = () => status.takes.some((take) => take.state === "recording");

function newRow(distanceM) {
  const row = fromTemplate("take");
  const input = row.querySelector("input");
  input.value = distanceM;
  input.oninput = draw;
  row.querySelector("button").onclick = () => {
    const isFree = !countdown && !isRecording();
    if (isFree && input.reportValidity() && byId("take-seconds").reportValidity()) countDown(row, COUNTDOWN_S);
  };
  return row;
}

async function countDown(row, leftS) {
  if (leftS) {
    countdown = { row, leftS, timer: setTimeout(() => countDown(row, leftS - 1), 1000) };
  } else {
    const take = { distance_m: row.querySelector("input").valueAsNumber, duration_s: byId("take-seconds").valueAsNumber };
    await step("POST", "/takes", take);
    countdown = null;
  }
  draw();
}

function stopCountdown() {
  clearTimeout(countdown?.timer);
  countdown = null;
}

async function step(method, tail = "", body = undefined) {
  let problem = "";
  try {
    status = await api(method, path + tail, body);
    if (method !== "GET") note = status.note;
  } catch (error) {
    problem = error.message;
  }
  setText(byId("calibration-problem"), problem);
  draw();
}

function draw() {
  const isBusy = Boolean(countdown) || isRecording();
  for (const row of byId("takes").children) {
    const take = status.takes.find((each) => each.distance_m === row.querySelector("input").valueAsNumber);
    const isNext = countdown?.row === row;
    const words = { recording: "Talk now", done: "Done", refused: take?.reason }[take?.state] ?? "Not recorded";
    row.className = isNext ? "" : (take?.state ?? "");
    setText(row.querySelector("p"), isNext ? `Take your place: ${countdown.leftS}` : words);
    row.querySelector("progress").value = isNext || take?.state === "refused" ? 0 : (take?.progress ?? 0);
    row.querySelector("input").readOnly = isBusy || take?.state === "done";
    // Not `disabled`, which would throw the keyboard's focus out.
    Object.assign(row.querySelector("button"), { ariaDisabled: isBusy, textContent: take ? "Repeat" : "Record" });
  }
  const used = status.in_use;
  const result = used
    ? `Calibrated at ${used.distances_m.join(", ")} m. Expect an error of about ${Math.round(used.expected_error * 100)}%.`
    : "";
  setText(byId("calibration-result"), `${result} ${note ?? ""}`.trim());
  byId("finish").disabled = isBusy || !status.takes.some((take) => take.state === "done");
  byId("cancel-takes").hidden = !isBusy && !status.takes.length;
  byId("retire").hidden = !used;
}

byId("finish").onclick = () => step("POST");
byId("retire").onclick = () => step("DELETE");
byId("cancel-takes").onclick = () => {
  stopCountdown();
  step("DELETE", "/takes");
};
byId("close-calibration").onclick = () => dialog.close();
dialog.onclose = () => {
  stopCountdown();
  clearInterval(poller);
};
