import { ROOT } from "./model.js";

/**
 * All that the reader has chosen, which the URL keeps.
 * @typedef {object} View
 * @property {number} zoom
 * @property {string} pattern
 * @property {boolean} isRegex
 * @property {boolean} ignoresCase
 * @property {boolean} togglesHeight whether towers are cut, as against the static picture
 */

const NAME_IN_URL_MAX = 100;

/**
 * @param {import("./model.js").Model} model
 * @param {number} name
 */
function nameInUrl(model, name) {
  // Whole characters, as a URL cannot hold half of one.
  return [...model.names[name].slice(0, 2 * NAME_IN_URL_MAX)].slice(0, NAME_IN_URL_MAX).join("");
}

/**
 * A box's number means nothing in a graph that was made again, so its name has the last word.
 * @param {import("./model.js").Model} model
 * @param {number} box
 * @param {string | null} text
 */
function findZoom(model, box, text) {
  if (text === null) return ROOT;
  if (box > ROOT && model.weight[box] > 0 && nameInUrl(model, model.name[box]) === text) return box;
  const fitting = model.names.map((raw, name) => raw.startsWith(text) && nameInUrl(model, name) === text);
  let [widest, weight] = [ROOT, 0];
  model.name.forEach((name, other) => {
    if (fitting[name] && model.weight[other] > weight) [widest, weight] = [other, model.weight[other]];
  });
  return widest;
}

/**
 * @param {import("./model.js").Model} model
 * @returns {View}
 */
export function readAddress(model) {
  const fields = new URLSearchParams(location.hash.slice(1));
  // Text is in "q", and a regular expression in "s". Links made for flamegraph.pl have that in the query.
  const text = fields.get("q");
  const regex = text === null ? (fields.get("s") ?? new URLSearchParams(location.search).get("s")) : null;
  return {
    zoom: findZoom(model, Number(fields.get("z")), fields.get("f")),
    pattern: text ?? regex ?? "",
    isRegex: regex !== null,
    ignoresCase: fields.has("i") || (text ?? regex) === null,
    togglesHeight: fields.has("h"),
  };
}

/**
 * @param {import("./model.js").Model} model
 * @param {View} view
 * @param {boolean} isNewStep whether the Back button should undo it
 */
export function writeAddress(model, view, isNewStep) {
  const fields = new URLSearchParams();
  if (view.zoom !== ROOT) {
    fields.set("z", `${view.zoom}`);
    fields.set("f", nameInUrl(model, model.name[view.zoom]));
  }
  if (view.pattern || view.isRegex || !view.ignoresCase || new URLSearchParams(location.search).has("s")) {
    fields.set(view.isRegex ? "s" : "q", view.pattern);
    if (view.ignoresCase) fields.set("i", "1");
  }
  if (view.togglesHeight) fields.set("h", "1");
  const url = new URL(location.href);
  url.hash = `${fields}`;
  try {
    history[isNewStep ? "pushState" : "replaceState"](null, "", url);
  } catch {
    // A sandboxed frame has no history to write, and the graph works without one.
  }
}
