// The top of the page: the box's condition in a word, the latest alert, and each fault with its fix.

import { box, worstOf } from "./box.js";
import { button, byId, html, pill, show } from "./dom.js";
import { showAlerts } from "./history/list.js";
import { pauseNotices } from "./pause.js";
import { redraw } from "./redraw.js";
import { counted, dayAndTime, dotted, stateName, stateTone } from "./words.js";

const SET_ASIDE = "The room sounds like another one, so distances are uncertain. Calibrate again, or remove it.";

let [latestAlert, unseenAlerts] = [null, 0];

export function announce(alert) {
  [latestAlert, unseenAlerts] = [alert, unseenAlerts + 1];
}

export function drawNotices() {
  show(byId("condition"), pill(...condition()));
  const lost = ["bad", "No connection.", `${box.lostBecause} Trying again…`];
  const notices = [...(box.lostBecause ? [lost] : [...inputFaults(), ...boxFaults()]), ...pauseNotices()];
  show(
    byId("notices"),
    notices.map(([tone, title, text]) => html("p", { class: `notice ${tone}` }, html("b", {}, title), ` ${text}`)),
  );
  show(byId("alert"), unseenAlerts > 0 && alertBanner(latestAlert));
}

function condition() {
  if (box.lostBecause) return ["Offline", "bad"];
  if (box.isPaused) return ["Paused", "warn"];
  const worst = worstOf(box.statuses);
  if (!worst) return ["Connecting"];
  const listening = [...box.sources.values()].filter(
    (each) => worstOf([...each.statuses.values()])?.state === "listening",
  );
  if (worst.state !== "listening" && listening.length)
    return [`${listening.length} of ${box.sources.size} listening`, "warn"];
  return [stateName(worst.state), stateTone(worst.state)];
}

function alertBanner(alert) {
  const dismiss = () => {
    unseenAlerts = 0;
    redraw();
  };
  const earlier = unseenAlerts > 1 && `after ${counted(unseenAlerts - 1, "other alert")}`;
  return html(
    "div",
    { class: "notice alert" },
    html(
      "div",
      {},
      html("p", {}, html("b", {}, `${alert.alert}:`), ` ${alert.text}`),
      html(
        "p",
        { class: "muted small" },
        dotted(dayAndTime(alert.time), box.hasSeveralSources && alert.source, earlier),
      ),
    ),
    html("div", { class: "actions" }, button("All alerts", showAlerts, { class: "quiet" }), button("Dismiss", dismiss)),
  );
}

function inputFaults() {
  const inputs = (statuses) => statuses.map(({ source, name }) => box.inputName(source, name)).join(", ");
  const sources = (statuses) => [...new Set(statuses.map(({ source }) => source))].join(", ");
  // One notice for all that say the same.
  const gathered = (textOf, notice) =>
    [...new Set(box.statuses.map(textOf).filter(Boolean))].map((text) => [
      ...notice(box.statuses.filter((status) => textOf(status) === text)),
      text,
    ]);
  return [
    ...gathered(
      (each) => each.detail,
      (all) => [stateTone(all[0].state), `${inputs(all)}:`],
    ),
    ...gathered(
      (each) => each.layout_fault,
      (all) => ["warn", `${sources(all)}: check the microphones' positions.`],
    ),
    ...gathered(
      (each) => each.warning,
      (all) => ["warn", `${sources(all)}:`],
    ),
    ...gathered(
      (each) => each.processing,
      (all) => ["warn", `${inputs(all)}:`],
    ),
    ...gathered(
      (each) => each.calibration_set_aside && SET_ASIDE,
      (all) => ["warn", `${inputs(all)}: the calibration is set aside.`],
    ),
  ];
}

function boxFaults() {
  const { history_fault, mqtt, notifications = [] } = box.health ?? {};
  return [
    ["bad", "Events are not being stored.", history_fault],
    ["warn", "MQTT:", mqtt?.detail],
    ...notifications.map(({ detail }) => ["bad", "A notification was not sent.", detail]),
  ].filter(([, , text]) => text);
}
