// A source's floor from above, with +x to the right and +y up: its walls, microphones and zones.

import { series, svg } from "./dom.js";

const MARGIN_PX = { side: 14, top: 14, bottom: 38 };
const OPEN_FLOOR_M = 2.5; // shown round the microphones where no room is given
const MICROPHONE_PX = 10;
const LETTER_PX = 7; // a generous width for one letter of a label

export class Floor {
  // The chart is as wide as the page makes it, and gets the height that the floor needs. `placesM` must fit in too.
  constructor(chart, { layout, zones }, mostHeightPx, placesM = []) {
    this.zones = zones;
    this.roomM = layout.room_m;
    this.microphonesM = layout.positions_m;
    const cornersM = this.roomM
      ? [[0, 0], this.roomM]
      : [
          ...Object.values(this.microphonesM).flatMap(([x, y]) =>
            [-OPEN_FLOOR_M, OPEN_FLOOR_M].map((by) => [x + by, y + by]),
          ),
          ...zones.flatMap((zone) => zone.area_m ?? []),
          ...placesM,
        ];
    const along = (axis) => cornersM.map((corner) => corner[axis]);
    [this.lowM, this.highM] = [Math.min, Math.max].map((pick) => [pick(...along(0)), pick(...along(1))]);
    const [widthM, depthM] = [0, 1].map((axis) => this.highM[axis] - this.lowM[axis]);
    this.pxPerM = Math.max(Math.min((chart.clientWidth - 2 * MARGIN_PX.side) / widthM, mostHeightPx / depthM), 1);
    const [width, height] = [widthM * this.pxPerM, depthM * this.pxPerM];
    this.frame = { x: (chart.clientWidth - width) / 2, y: MARGIN_PX.top, width, height };
    this.chart = chart;
    chart.setAttribute("height", height + MARGIN_PX.top + MARGIN_PX.bottom);
  }

  px([x, y]) {
    const exact = [this.frame.x + (x - this.lowM[0]) * this.pxPerM, this.frame.y + (this.highM[1] - y) * this.pxPerM];
    return exact.map((each) => Math.round(10 * each) / 10);
  }

  circle(placeM, radiusPx, name) {
    const [cx, cy] = this.px(placeM);
    return svg("circle", { class: name, cx, cy, r: radiusPx });
  }

  get middleM() {
    const placesM = Object.values(this.microphonesM);
    return [0, 1].map((axis) => placesM.reduce((sum, each) => sum + each[axis], 0) / placesM.length);
  }

  // An area's name where that fits inside it, and else a letter for the key.
  labelOf(zone) {
    const widthPx = (Math.max(...zone.area_m.map(([x]) => x)) - Math.min(...zone.area_m.map(([x]) => x))) * this.pxPerM;
    if (zone.name.length * LETTER_PX <= widthPx) return zone.name;
    const place = this.zones.filter((each) => each.area_m).indexOf(zone);
    return String.fromCharCode(65 + (place % 26)) + (place < 26 ? "" : Math.floor(place / 26));
  }

  // The whole picture. `under` lies beneath the zones and `over` above them, both cut off at the walls.
  parts({ under, over, occupied }) {
    const clipId = `${this.chart.id}-walls`;
    const zones = this.zones.map((zone) =>
      svg("g", { class: `zone ${occupied.includes(zone.name) ? "occupied" : ""}` }, this.#zone(zone)),
    );
    return [
      svg("clipPath", { id: clipId }, svg("rect", this.frame)),
      svg("rect", { class: "floor", ...this.frame }),
      svg("g", { "clip-path": `url(#${clipId})` }, svg("g", {}, under), this.#grid(), zones, svg("g", {}, over)),
      this.roomM && svg("rect", { class: "walls", ...this.frame }),
      Object.entries(this.microphonesM).map(([channel, placeM]) => this.#microphone(channel, placeM)),
    ].concat(this.#scale());
  }

  get #stepM() {
    return [1, 2, 5, 10].find((stepM) => stepM * this.pxPerM >= 24) ?? 20;
  }

  #grid() {
    const marksM = (axis) => {
      const [first, last] = [Math.ceil(this.lowM[axis] / this.#stepM), Math.floor(this.highM[axis] / this.#stepM)];
      return Array.from({ length: last - first + 1 }, (_, place) => (first + place) * this.#stepM);
    };
    const up = marksM(0).map((x) => `M${this.px([x, this.lowM[1]])}v${-this.frame.height}`);
    const across = marksM(1).map((y) => `M${this.px([this.lowM[0], y])}h${this.frame.width}`);
    return svg("path", { class: "grid", d: [...up, ...across].join("") });
  }

  #scale() {
    const { x, y, height } = this.frame;
    const [bottom, lengthPx] = [y + height + 28, this.#stepM * this.pxPerM];
    return [
      svg("path", { class: "scale", d: `M${x} ${bottom - 4}v4h${lengthPx}v-4` }),
      svg("text", { class: "start", x: x + lengthPx + 6, y: bottom + 2 }, `${this.#stepM} m`),
    ];
  }

  #zone(zone) {
    if (!zone.area_m) {
      const centreM = this.microphonesM[zone.channel]; // a band from whichever microphone is nearest has no one place
      return (
        centreM &&
        [zone.over_m, zone.under_m].filter(Boolean).map((edgeM) => this.circle(centreM, edgeM * this.pxPerM, "edge"))
      );
    }
    const corners = zone.area_m.map((cornerM) => this.px(cornerM));
    const [x, y] = [0, 1].map((axis) => corners.reduce((sum, each) => sum + each[axis], 0) / corners.length);
    const lowest = Math.max(...corners.map((corner) => corner[1]));
    const label = svg("text", { x, y: y + 4 + 0.6 * (lowest - y) }, this.labelOf(zone)); // clear of a sound in the middle
    return [svg("polygon", { points: corners.join(" ") }), label];
  }

  #microphone(channel, placeM) {
    const [x, y] = this.px(placeM);
    const gapsM = Object.entries(this.microphonesM)
      .filter(([other]) => other !== channel)
      .map(([, [otherX, otherY]]) => Math.hypot(otherX - placeM[0], otherY - placeM[1]));
    const radiusPx = Math.min(Math.max((Math.min(...gapsM) * this.pxPerM) / 2, 4), MICROPHONE_PX); // those on a bar stay apart
    const number = radiusPx >= 7 && svg("text", { x, y: y + 4 }, channel);
    return svg("g", { class: `microphone ${series(channel)}` }, this.circle(placeM, radiusPx), number);
  }
}
