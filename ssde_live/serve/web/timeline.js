// Each microphone's tracked distance over the last minute, and the interval of the nearest.

import { byId, coloured, html, svg } from "./dom.js";
import { TIMELINE_MS } from "./room.js";

const GAP_MS = 2500;
const [LEFT_PX, TOP_PX, BOTTOM_PX] = [34, 6, 20];
let banded = null; // several bands would hide each other

export function drawTimeline(room) {
  const chart = byId("timeline");
  const { width, height } = chart.getBoundingClientRect();
  const [nowMs, reachM] = [performance.now(), room.reachM()];
  const x = (atMs) => (width - ((nowMs - atMs) / TIMELINE_MS) * (width - LEFT_PX)).toFixed(1);
  const y = (distanceM) => TOP_PX + (1 - Math.min(distanceM / reachM, 1)) * (height - TOP_PX - BOTTOM_PX);

  banded = room.nearest()?.channel ?? banded;
  const parts = [];
  for (let markM = 0; markM <= reachM; markM += Math.ceil(reachM / 4)) {
    parts.push(svg("path", { class: "grid", d: `M${LEFT_PX} ${y(markM)}H${width}` }));
    parts.push(svg("text", { class: "end", x: LEFT_PX - 8, y: y(markM) + 4 }, `${markM} m`));
  }
  for (const agoS of [45, 30, 15]) parts.push(svg("text", { x: x(nowMs - agoS * 1000), y: height - 2 }, `−${agoS} s`));
  parts.push(svg("text", { class: "end", x: width, y: height - 2 }, "now"));

  for (const channel of room.statuses.keys()) {
    const heard = room.predictions.filter((each) => each.channel === channel && nowMs - each.atMs <= TIMELINE_MS);
    const group = coloured(svg("g", {}), channel);
    const points = (run, pick) => run.map((each) => `${x(each.atMs)},${y(pick(each))}`);
    const track = (run, name) => {
      const line = points(run, (each) => each.tracked_m);
      return svg("polyline", { class: name, points: [line[0], ...line].join(" ") }); // one point is a dot
    };
    const sure = heard.filter((each) => !each.uncertain);
    for (const run of channel === banded ? runs(sure) : []) {
      const [near, far] = [0, 1].map((end) => points(run, (each) => each.interval_m[end]));
      group.append(svg("polygon", { class: "band", points: [...near, ...far.reverse()].join(" ") }));
    }
    group.append(...runs(heard).map((run) => track(run, "track unsure")), ...runs(sure).map((run) => track(run, "track")));
    parts.push(group);
  }
  chart.replaceChildren(...parts);

  const named = room.statuses.size > 1 ? [...room.statuses.values()] : [];
  byId("legend").replaceChildren(
    ...named.map(({ channel, name }) => html("span", {}, coloured(html("span", { class: "dot" }), channel), name)),
    ...(room.predictions.some((each) => each.uncertain) ? [html("span", {}, "··· uncertain")] : []),
  );
}

function runs(predictions) {
  const found = [];
  for (const each of predictions) {
    if (each.atMs - found.at(-1)?.at(-1).atMs < GAP_MS) found.at(-1).push(each);
    else found.push([each]);
  }
  return found;
}
