// Each microphone's tracked distance over the last minute, and the interval of the one that was nearest at the time.

import { TIMELINE_MS } from "../box.js";
import { axes, line } from "../chart.js";
import { byId, html, series, show, svg } from "../dom.js";

const GAP_MS = 2500;
const MARKS = [
  [0.25, "−45 s"],
  [0.5, "−30 s"],
  [0.75, "−15 s"],
  [1, "now"],
];

const isSure = ({ uncertain, kind, known_source }) => !uncertain && kind !== "other" && known_source === null;

export function drawTimeline({ channels, predictions, reachM }) {
  const chart = byId("timeline");
  const nowMs = performance.now();
  const { x, y, grid } = axes(chart, reachM, MARKS);
  const points = (run, pick) => run.map((each) => [x(1 - (nowMs - each.atMs) / TIMELINE_MS), y(pick(each))]);
  const track = (run, name) =>
    line(
      points(run, (each) => each.tracked_m),
      name,
    );
  const band = (run) => {
    const [near, far] = [0, 1].map((end) => points(run, (each) => each.interval_m[end]));
    return svg("polygon", { class: "band", points: [...near, ...far.reverse()].join(" ") });
  };

  const groups = channels.map((channel) => {
    const heard = predictions.filter((each) => each.channel === channel && nowMs - each.atMs <= TIMELINE_MS);
    const nearest = runs(heard, (each) => isSure(each) && each.eventId);
    return svg(
      "g",
      { class: series(channel) },
      nearest.map(band), // several bands at once would hide each other
      runs(heard, (each) => !isSure(each)).map((run) => track(run, "track unsure")),
      runs(heard, isSure).map((run) => track(run, "track faint")),
      nearest.map((run) => track(run, "track")),
    );
  });
  show(chart, grid, groups);
  show(byId("timeline-key"), !predictions.every(isSure) && html("span", {}, "··· uncertain or background"));
}

// Unbroken stretches of the predictions that `label` gives one and the same true value.
function runs(predictions, label) {
  const found = [];
  predictions.forEach((each, place) => {
    const before = predictions[place - 1];
    if (!label(each)) return;
    if (before && label(before) === label(each) && each.atMs - before.atMs < GAP_MS) found.at(-1).push(each);
    else found.push([each]);
  });
  return found;
}
