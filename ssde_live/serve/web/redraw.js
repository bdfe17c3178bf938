// Each panel draws itself from what is known, and anything that learns something asks for a redraw.

const EVERY_MS = 100; // many sources send many messages, and a phone should stay cool

const panels = [];
let timer = null;

export const onRedraw = (...draws) => panels.push(...draws);

export function redraw() {
  clearTimeout(timer);
  timer = null;
  for (const draw of panels) draw();
}

export function redrawSoon() {
  if (!document.hidden) timer ??= setTimeout(redraw, EVERY_MS);
}

addEventListener("resize", redrawSoon);
document.addEventListener("visibilitychange", redrawSoon);
