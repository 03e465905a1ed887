/* All that the reader has chosen, which the URL keeps. Every field is text, and has the same name there. */
import { formatSpan, parseSpan, selectTracks } from "./times.js";

const PLAIN_VIEW = {
  mode: "graph",
  direction: "top-down",
  shape: "flame",
  order: "name",
  side: "change",
  theme: "auto",
  /** The tags of the frames on the way to the box; in a chart, its number. */
  zoom: "",
  search: "",
  case: "ignore",
  /** Of the search and of the table's filter. */
  syntax: "text",
  /** See parseSteps(). */
  steps: "",
  /** With times, a list as for pfocus --thread. Without, an index into the profile's threads. */
  thread: "",
  /** "FROM,TO": seconds; or without times, sums of weight from the start of the profile. */
  range: "",
  /** The seconds that the timeline shows. */
  window: "",
  /** The key of the selected function. */
  function: "",
  tab: "calls",
  table: "auto",
  filter: "",
  sort: "self",
  rows: "usual",
};

/** @typedef {typeof PLAIN_VIEW} View */

/** @type {Partial<Record<keyof View, string[]>>} */
const VIEW_CHOICES = {
  mode: ["graph", "chart"],
  direction: ["top-down", "bottom-up"],
  shape: ["flame", "icicle"],
  order: ["name", "weight"],
  side: ["before", "after", "change"],
  theme: ["auto", "light", "dark"],
  case: ["match", "ignore"],
  syntax: ["text", "regex"],
  tab: ["calls", "source"],
  table: ["auto", "shown", "hidden"],
  sort: ["self", "total", "name"],
  rows: ["usual", "reversed"],
};

/* Where the reader is, which Back undoes. The rest is how the reader looks at it, which Back leaves alone. */
const PLACE_FIELDS = /** @type {const} */ (["mode", "direction", "zoom", "steps", "thread", "range", "window", "function"]);

/* The state of a history entry that the page wrote, and not one that was typed or pasted. */
const OWN_ENTRY = "pflame";

const VIEW_FIELDS = /** @type {(keyof View)[]} */ (Object.keys(PLAIN_VIEW));

/**
 * @param {View} view
 * @param {keyof View} field
 * @returns {string} the choice after the present one
 */
export function nextChoice(view, field) {
  const choices = VIEW_CHOICES[field] ?? [];
  return choices[(choices.indexOf(view[field]) + 1) % choices.length];
}

/**
 * @param {import("./profile.js").Profile} profile
 * @returns {View} as pflame's options asked
 */
function firstView({ data, comparison }) {
  // A change is coloured by the totals, and few selves have enough samples to show one.
  return { ...PLAIN_VIEW, ...data.firstView, sort: comparison ? "total" : "self" };
}

/**
 * @param {View} view
 * @param {import("./times.js").Times} times
 * @returns {View} with only the times and threads that there are
 */
function fitToTimes(view, { axis, tracks }) {
  const [range, window] = [view.range, view.window].map((text) => {
    const span = parseSpan(text)?.map((ns) => Math.max(axis[0], Math.min(ns, axis[1])));
    return span && span[0] < span[1] ? formatSpan(span) : "";
  });
  return { ...view, range, window, thread: [...new Set(selectTracks(tracks, view.thread).map(({ key }) => key))].join() };
}

/**
 * A link with a query names its syntax. One that does not is from a report that had only regular expressions.
 * @param {View} view
 */
function hasQuery({ search, filter }) {
  return Boolean(search || filter);
}

/**
 * @param {import("./profile.js").Profile} profile
 * @returns {View} less what means nothing for this profile
 */
export function readView(profile) {
  const fields = new URLSearchParams(location.hash.slice(1));
  const view = firstView(profile);
  for (const field of VIEW_FIELDS) {
    const value = fields.get(field);
    if (value !== null && (VIEW_CHOICES[field]?.includes(value) ?? true)) view[field] = value;
  }
  if (hasQuery(view) && !fields.has("syntax")) view.syntax = "regex";
  if (!profile.hasChart) Object.assign(view, { mode: "graph", range: "" });
  if (!profile.comparison) view.side = PLAIN_VIEW.side;
  if (profile.times) return fitToTimes(view, profile.times);
  if (!/^\d+$/.test(view.thread) || !profile.threads[Number(view.thread)]) view.thread = "";
  const [from, to] = view.range.split(",").map(Number);
  if (!(from >= 0 && to > from && to < Infinity)) view.range = "";
  return view;
}

/**
 * @param {import("./profile.js").Profile} profile
 * @param {View} view as it was before the browser went to another entry of its history
 * @returns {View}
 */
export function viewAfterTravel(profile, view) {
  const read = readView(profile);
  return history.state === OWN_ENTRY ? { ...view, ...Object.fromEntries(PLACE_FIELDS.map((field) => [field, read[field]])) } : read;
}

/**
 * @param {import("./profile.js").Profile} profile
 * @param {View} view
 * @param {boolean} isNewStep whether the Back button should undo it
 */
export function writeView(profile, view, isNewStep) {
  const first = firstView(profile);
  const changed = VIEW_FIELDS.filter((field) => view[field] !== first[field] || (field === "syntax" && hasQuery(view)));
  const url = new URL(location.href);
  url.hash = `${new URLSearchParams(changed.map((field) => [field, view[field]]))}`;
  try {
    const isSame = url.hash === location.hash;
    if (!isSame || history.state !== OWN_ENTRY) history[isNewStep && !isSame ? "pushState" : "replaceState"](OWN_ENTRY, "", isSame ? null : url);
  } catch {
    // A sandboxed frame has no history to write, and the report works without one.
  }
}
