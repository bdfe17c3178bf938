// The axes of distance against time, for the last minute and for an event's track.

import { svg } from "./dom.js";

const [LEFT_PX, TOP_PX, BOTTOM_PX] = [36, 6, 20];

// `marks` are pairs of a share of the width and its label. `x` takes such a share, and `y` takes metres.
export function axes(chart, reachM, marks) {
  const { width, height } = chart.getBoundingClientRect();
  const x = (share) => Math.round(10 * (LEFT_PX + share * (width - LEFT_PX))) / 10;
  const y = (distanceM) =>
    Math.round(10 * (TOP_PX + (1 - Math.min(distanceM / reachM, 1)) * (height - TOP_PX - BOTTOM_PX))) / 10;
  const lines = [];
  for (let markM = 0; markM <= reachM; markM += Math.ceil(reachM / 4)) {
    lines.push(svg("path", { class: "grid", d: `M${LEFT_PX} ${y(markM)}H${width}` }));
    lines.push(svg("text", { class: "end", x: LEFT_PX - 8, y: y(markM) + 4 }, `${markM} m`));
  }
  const labels = marks.map(([share, label]) =>
    svg("text", { class: share === 1 && "end", x: x(share), y: height - 2 }, label),
  );
  return { x, y, grid: svg("g", {}, lines, labels) };
}

// The first point comes twice, so that a single one is drawn as a dot.
export const line = (points, name) => svg("polyline", { class: name, points: [points[0], ...points].join(" ") });
