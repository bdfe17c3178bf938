// Each microphone's health: its state, its level against the gate, and its calibration.

import { openCalibration } from "./calibration.js";
import { byId, capitalised, coloured, fromTemplate, metres } from "./dom.js";

const FLOOR_DBFS = -90;
const TONES = { listening: "good", starting: "", stopping: "", clipping: "warn" };
const rows = new Map(); // kept between draws, so that the keyboard's focus stays

export const stateName = (state) => capitalised(state.replace("_", " "));
export const stateTone = (state) => TONES[state] ?? "bad";

export function drawInputs(room) {
  for (const [channel, row] of rows) {
    if (room.statuses.size && !room.statuses.has(channel)) rows.delete(channel) && row.remove();
  }
  for (const status of room.statuses.values()) drawInput(rowOf(status.channel, room), status, room);
}

function rowOf(channel, room) {
  if (!rows.has(channel)) {
    const row = coloured(fromTemplate("input"), channel);
    row.querySelector("button").onclick = () => openCalibration(channel, room.statuses.get(channel).name);
    byId("input-list").append(row);
    rows.set(channel, row);
  }
  return rows.get(channel);
}

function drawInput(row, status, room) {
  const part = (selector) => row.querySelector(selector);
  const { name, state, threshold_dbfs: gate } = status;
  const level = room.isOnline ? status.level_dbfs : null;
  const share = (dbfs) => `${100 * Math.min(Math.max(1 - dbfs / FLOOR_DBFS, 0), 1)}%`;
  const decibels = (dbfs) => dbfs.toFixed(0).replace("-", "−");
  const levels = level === null ? "No level" : `${decibels(level)} dBFS · gate ${decibels(gate)}`;
  const current = room.current(status.channel);

  part("h3").textContent = name;
  part(".pill").textContent = room.isOnline ? stateName(state) : "Unknown";
  part(".pill").className = `pill ${room.isOnline ? stateTone(state) : ""}`;
  part(".distance").textContent = current ? (current.uncertain ? "≈" : "") + metres(current.tracked_m) : "";
  part(".levels").textContent = levels;
  Object.assign(part(".meter"), {
    ariaLabel: `${name} level`,
    ariaValueNow: Math.max(level ?? FLOOR_DBFS, FLOOR_DBFS),
    ariaValueText: levels,
  });
  part(".meter").classList.toggle("open", level !== null && level >= gate);
  part(".fill").style.width = share(level ?? FLOOR_DBFS);
  part(".gate").style.left = share(gate ?? FLOOR_DBFS);
  part(".gate").hidden = level === null;
  part(".calibrated").textContent = status.calibration_set_aside ? "Set aside" : status.calibrated ? "Calibrated" : "";
  part("button").ariaLabel = `Calibrate ${name}`;
}
