// Which part of the history is listed. The address holds the choice, and the form only shows and changes it.

import { choose, chosen } from "../address.js";
import { box } from "../box.js";
import { byId, show } from "../dom.js";
import { kindName } from "../words.js";

const form = byId("filters");
const NAMES = [...form.elements].map((control) => control.name).filter(Boolean);
const ANY_ALERT = "*";
const RULE = "rule:"; // before a rule's name, which could be anything

export const table = () => (chosen("list") === "alerts" ? "alerts" : "events");

export const isFiltered = () => NAMES.some((name) => value(name) && (name !== "minor" || table() === "events"));

export const isBackwards = () => Boolean(value("to")) && value("from") >= value("to");

const value = (name) => (name === "minor" ? form.minor.checked : form.elements[name].value);

// As the API takes it.
export function selection() {
  const [hours, alert] = [value("hours"), value("alert")];
  const stamp = (local) => local && new Date(local).toISOString();
  return {
    source: value("source"),
    zone: value("zone"),
    kind: value("kind"),
    alert: alert.startsWith(RULE) && alert.slice(RULE.length),
    since: hours ? stamp(Date.now() - hours * 3_600_000) : stamp(value("from")),
    until: stamp(value("to")),
    ...(table() === "events" && { alerted: alert === ANY_ALERT, minor: value("minor") }),
  };
}

// For an event that the history does not hold yet.
export function isSelected(event) {
  const { source, zone, kind, alert, alerted, minor, since, until } = selection();
  return (
    (!source || event.source === source) &&
    (!zone || event.zones.includes(zone)) &&
    (!kind || event.kind === kind) &&
    (!alert || event.alerts.includes(alert)) &&
    (!alerted || event.alerts.length > 0) &&
    (minor || kind || !event.minor) &&
    (!since || event.started >= since) &&
    (!until || event.started < until)
  );
}

export function fillFilters() {
  const { sources, zones, kinds, alerts } = box.hello;
  const names = (list) => list.map(({ name }) => [name, name]);
  offer("source", "All", box.hasSeveralSources ? names(sources) : []);
  offer("zone", "All", names(zones));
  offer(
    "kind",
    "All",
    kinds.map((kind) => [kindName(kind), kind]),
  );
  offer(
    "alert",
    "All",
    alerts.length ? [["Alerted", ANY_ALERT], ...alerts.map(({ name }) => [name, RULE + name])] : [],
  );
  // Writing to a date that is half typed would clear it.
  for (const name of ["hours", "from", "to"])
    if (value(name) !== chosen(name)) form.elements[name].value = chosen(name);
  if (!form.hours.value) form.hours.value = ""; // one that is not offered
  form.minor.checked = Boolean(chosen("minor"));
  form.minor.parentElement.hidden = table() !== "events";
  if (isFiltered()) setOpen(true);
  show(byId("filter-toggle"), isFiltered() ? "Filtered" : "Filter");
  byId("filter-toggle").classList.toggle("active", isFiltered());
  byId("clear-filters").hidden = !isFiltered();
}

function offer(name, allText, options) {
  const [select, choice] = [form.elements[name], chosen(name)];
  // The history outlasts the settings: a zone that has been renamed can still be asked for.
  const gone = choice && !options.some(([, each]) => each === choice) ? [[choice.replace(RULE, ""), choice]] : [];
  select.replaceChildren(...[[allText, ""], ...options, ...gone].map(([text, each]) => new Option(text, each)));
  select.value = choice;
  select.parentElement.hidden = select.length === 1;
}

function setOpen(isOpen) {
  form.hidden = !isOpen;
  byId("filter-toggle").ariaExpanded = isOpen;
}

export function clearFilters() {
  choose(Object.fromEntries(NAMES.map((name) => [name, ""])));
}

export function onFilterChange(reload) {
  form.onchange = ({ target: { name } }) => {
    const replaced = { hours: { from: "", to: "" }, from: { hours: "" }, to: { hours: "" } }[name];
    choose({ ...replaced, [name]: value(name) });
    reload();
  };
  byId("clear-filters").onclick = () => {
    clearFilters();
    byId("filter-toggle").focus();
    reload();
  };
  addEventListener("hashchange", () => box.hello && reload());
}

form.onsubmit = (event) => event.preventDefault();
byId("filter-toggle").onclick = () => setOpen(form.hidden);
