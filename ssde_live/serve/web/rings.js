// The distance now: as a number, and on rings around the microphone. A ring, since no direction is known.

import { byId, capitalised, coloured, metres, pill, svg } from "./dom.js";

const MOST_RADIUS_PX = 270;
const ZONE_ROW_PX = 27;

export function drawNow(room) {
  const prediction = room.nearest();
  const [figure, caption] = prediction ? describe(prediction, room) : describeIdle(room);
  byId("distance").textContent = figure;
  byId("distance").parentElement.classList.toggle("idle", !prediction || prediction.uncertain);
  byId("unit").textContent = prediction ? "m" : "";
  byId("caption").textContent = caption;
  byId("tags").replaceChildren(
    ...(room.event?.current_zones ?? []).map((zone) => pill(zone, "accent")),
    ...(prediction?.uncertain ? [pill("Uncertain", "warn")] : []),
    ...(room.event ? [pill(capitalised(room.event.motion))] : []),
  );
  drawRings(prediction, room);
}

function describe({ tracked_m, interval_m: [nearM, farM], channel, uncertain }, room) {
  const from = room.statuses.size > 1 ? `from ${room.statuses.get(channel).name} · ` : "";
  return [(uncertain ? "≈" : "") + tracked_m.toFixed(1), `${from}80% within ${nearM.toFixed(1)} to ${metres(farM)}`];
}

function describeIdle(room) {
  if (!room.isOnline) return ["–", "Not connected"];
  if (room.isPaused) return ["Paused", "No distances are published"];
  if (![...room.statuses.values()].some((status) => status.state === "listening")) return ["–", "No usable audio"];
  return ["Quiet", "Nothing is above the gate"];
}

function drawRings(prediction, room) {
  const chart = byId("rings");
  const reachM = room.reachM();
  const zones = room.hello?.zones ?? [];
  const middle = chart.clientWidth / 2;
  const radius = Math.max(Math.min(middle - 6, MOST_RADIUS_PX), 0);
  const px = (distanceM) => (Math.min(distanceM, reachM) / reachM) * radius;
  const arc = (r, name, more = {}) =>
    svg("path", { class: name, d: `M${middle - r} ${radius}A${r} ${r} 0 0 1 ${middle + r} ${radius}`, ...more });

  const parts = [arc(radius, "floor")];
  const marksM = reachM > 8 ? [1, 2, 3, 6, 9, 12, 16].filter((m) => m < reachM) : [...Array(reachM).keys()].slice(1);
  for (const markM of marksM) {
    parts.push(arc(px(markM), "ring"));
    if (px(1) < 26 && markM < 3) continue; // no room for the label
    for (const side of [-1, 1]) parts.push(svg("text", { x: middle + side * px(markM), y: radius + 17 }, `${markM} m`));
  }
  if (prediction) {
    const [near, far] = prediction.interval_m.map(px);
    const band = arc((near + far) / 2, "interval", { "stroke-width": far - near });
    const group = svg("g", { class: prediction.uncertain ? "uncertain" : "" }, band, arc(px(prediction.tracked_m), "track"));
    parts.push(coloured(group, prediction.channel));
  }
  parts.push(svg("circle", { class: "microphone", cx: middle, cy: radius, r: 5 }));
  zones.forEach((zone, row) => {
    const y = radius + 38 + row * ZONE_ROW_PX;
    const name = zone.name.length > 22 ? `${zone.name.slice(0, 21)}…` : zone.name;
    parts.push(
      svg(
        "g",
        { class: room.event?.current_zones.includes(zone.name) ? "occupied" : "" },
        svg("path", { class: "grid", d: `M${middle} ${y}H${middle + radius}` }),
        svg("path", { class: "zone", d: `M${middle + px(zone.over_m ?? 0)} ${y}H${middle + px(zone.under_m ?? reachM)}` }),
        svg("text", { class: "zone-name", x: middle - 12, y: y + 4 }, name),
      ),
    );
  });
  chart.setAttribute("height", radius + 24 + zones.length * ZONE_ROW_PX);
  chart.replaceChildren(...parts);
}
