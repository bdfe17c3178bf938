// The alert rules, each with how its notifications fare and a button that sends one.

import { box } from "../box.js";
import { api } from "../daemon.js";
import { button, byId, html, show } from "../dom.js";
import { redraw } from "../redraw.js";
import { dotted, duration, kindName } from "../words.js";

const TEST_MS = 60_000; // the daemon waits for the far end
const RESULT_MS = 20_000;
const SENDING = { text: "Sending…", tone: "muted" };

const tests = new Map(); // by rule

export function drawRules() {
  byId("rules").hidden = !box.hello.alerts.length;
  show(byId("rule-list"), box.hello.alerts.map(row));
}

function row(rule) {
  const { name, notifies } = rule;
  const test = tests.get(name);
  const attributes = {
    class: "quiet",
    isOff: !box.isOnline || test === SENDING,
    "aria-label": `Send a test for ${name}`,
  };
  return html(
    "li",
    { "data-key": name },
    html(
      "div",
      {},
      html("h3", {}, name),
      html("p", { class: "muted small" }, describe(rule)),
      html("p", { class: "muted small" }, notifies ? tally(name) : "It notifies nobody."),
      html("p", { class: `small ${test?.tone ?? ""}`, role: "status" }, test?.text),
    ),
    notifies && button("Send a test", () => sendTest(name), attributes),
  );
}

function describe({ kinds, zone, source, hours, not_hearing_s }) {
  const sounds = (kinds || zone || !not_hearing_s) && (kinds?.map(kindName).join("; ") ?? "Any sound");
  const silence = not_hearing_s && `A microphone that hears nothing for ${duration(not_hearing_s)}`;
  return dotted(sounds, zone, silence, source, hours?.replace("-", " to ") ?? "all day");
}

function tally(name) {
  const { sent, failed, dropped } = box.health?.notifications?.find(({ alert }) => alert === name) ?? {};
  const counts = dotted(sent && `${sent} sent`, failed && `${failed} failed`, dropped && `${dropped} dropped`);
  return counts && `Notifications: ${counts}`;
}

async function sendTest(name) {
  tests.set(name, SENDING);
  redraw();
  const result = await api("POST", "api/alerts/test", { alert: name }, TEST_MS).then(
    () => ({ text: "The test was sent.", tone: "success" }),
    (error) => ({ text: `The test was not sent. ${error.message}`, tone: "problem" }),
  );
  tests.set(name, result);
  redraw();
  setTimeout(() => tests.get(name) === result && tests.delete(name), RESULT_MS);
}
