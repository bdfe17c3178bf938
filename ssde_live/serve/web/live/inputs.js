// Each microphone's health: its state, its level against the gate, and its calibration.

import { box } from "../box.js";
import { badge, button, byId, html, pill, series, show } from "../dom.js";
import { openCalibration } from "../setup/calibration.js";
import { decibels, dotted, metres, stateName, stateTone } from "../words.js";

const FLOOR_DBFS = -90;

export function drawInputs(source) {
  // Between a greeting and its statuses the old rows stay, and with them the keyboard's focus.
  if (source.statuses.size)
    show(
      byId("input-list"),
      [...source.statuses.values()].map((status) => row(status, source)),
    );
}

function row(status, source) {
  const { channel, name, state, threshold_dbfs: gate } = status;
  const level = box.isOnline ? status.level_dbfs : null;
  const levels = level === null ? "No level" : `${decibels(level)} dBFS · gate ${decibels(gate)}`;
  const current = source.current(channel);
  const calibrate = button("Calibrate", () => openCalibration(source.name, channel, box.inputName(source.name, name)), {
    class: "quiet",
    isOff: !box.isOnline,
    "aria-label": `Calibrate ${name}`,
  });
  return html(
    "li",
    { class: series(channel), "data-key": `${channel} ${source.name}` },
    html(
      "div",
      { class: "line" },
      badge(channel),
      html("h3", {}, name),
      html("span", {}, box.isOnline && state !== "listening" && pill(stateName(state), stateTone(state))),
      html("b", { class: "distance" }, current && metres(current.tracked_m, current.uncertain)),
    ),
    meter(name, level, gate, levels),
    html("p", { class: "muted small" }, dotted(levels, calibrationWord(status))),
    calibrate,
  );
}

function meter(name, level, gate, levels) {
  const percent = (dbfs) => (100 * Math.min(Math.max(1 - dbfs / FLOOR_DBFS, 0), 1)).toFixed(1);
  return html(
    "div",
    {
      class: `meter ${level !== null && level >= gate ? "open" : ""}`,
      role: "meter",
      "aria-label": `${name} level`,
      "aria-valuemin": FLOOR_DBFS,
      "aria-valuemax": 0,
      "aria-valuenow": Math.max(level ?? FLOOR_DBFS, FLOOR_DBFS),
      "aria-valuetext": levels,
    },
    html("div", { class: "fill", style: `width: ${percent(level ?? FLOOR_DBFS)}%` }),
    level !== null && html("div", { class: "gate", style: `left: ${percent(gate)}%` }),
  );
}

function calibrationWord({ calibrated, calibration_set_aside, self_calibrated }) {
  if (calibration_set_aside) return "Calibration set aside";
  return calibrated ? "Calibrated" : self_calibrated && "Self-calibrated";
}
