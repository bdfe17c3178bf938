// The distance on rings around the microphone, above a bar for each zone. A ring, since no direction is known.

import { byId, html, series, show, svg } from "../dom.js";

const MOST_RADIUS_PX = 260;
const LABEL_PX = 30; // what "12 m" needs

export function drawRings({ nearest, event, reachM, zones }) {
  const chart = byId("rings");
  const middle = chart.clientWidth / 2;
  const radius = Math.max(Math.min(middle - 6, MOST_RADIUS_PX), 0);
  const px = (distanceM) => (Math.min(distanceM, reachM) / reachM) * radius;
  const arc = (r, name, more = {}) =>
    svg("path", { class: name, d: `M${middle - r} ${radius}A${r} ${r} 0 0 1 ${middle + r} ${radius}`, ...more });

  const stepM = [1, 2, 4].find((each) => px(each) >= LABEL_PX) ?? 5;
  const marksM = Array.from({ length: Math.ceil(reachM / stepM) - 1 }, (_, place) => (place + 1) * stepM);
  const [near, far] = nearest?.interval_m.map(px) ?? [];
  chart.setAttribute("height", radius + 24);
  show(
    chart,
    arc(radius, "floor"),
    marksM.map((markM) => [
      arc(px(markM), "ring"),
      [-1, 1].map((side) => svg("text", { x: middle + side * px(markM), y: radius + 17 }, `${markM} m`)),
    ]),
    svg("circle", { class: "centre", cx: middle, cy: radius, r: 5 }),
    nearest &&
      svg(
        "g",
        { class: `${series(nearest.channel)} ${nearest.uncertain || event.minor ? "uncertain" : ""}` },
        arc((near + far) / 2, "interval", { "stroke-width": far - near }),
        arc(px(nearest.tracked_m), "track"),
      ),
  );

  const bar = ({ name, over_m, under_m }) => {
    const [from, to] = [px(over_m ?? 0), px(under_m ?? reachM)];
    const span = html("div", { style: `margin-left: ${from}px; width: ${to - from}px` });
    const attributes = { class: event?.current_zones.includes(name) && "occupied" };
    return html(
      "li",
      attributes,
      html("span", {}, name),
      html("div", { class: "rail", style: `width: ${radius}px` }, span),
    );
  };
  show(byId("zone-bars"), zones.map(bar));
}
