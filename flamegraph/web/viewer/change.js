/*
 * How a weight changed between the sides of a differential, in words and in colour, as
 * lib/analysis/change.c and flamegraph/model/change_color.c have it. Those files explain the constants.
 */
import { formatNumber, formatShare, formatWeight } from "./units.js";

/**
 * From struct comparison, in lib/analysis/comparison.h.
 * @typedef {object} Comparison
 * @property {number} beforePeriod the weight of a sample, as for its noise; 0 if that is unknown on either side
 * @property {number} afterPeriod
 * @property {number} fixedTotal the total that both sides were made to have, or 0
 * @property {boolean} isNegated whether the first column is the run after
 */

/**
 * @typedef {object} Change
 * @property {number} before
 * @property {number} after
 * @property {"same" | "noise" | "grew" | "shrank"} verdict
 * @property {"new" | "removed" | ""} mark a frame that has one may still be noise
 */

const CHANGE_GREY = "#d4d4d4";

const CHANGE_RAMPS = { grew: [0xfdd0a0, 0xee6a30], shrank: [0xa8d4ff, 0x3884e6] };
const DEVIANCE_MAX = 9;
const SAME_SHARE = 0.01;
const PERCENT_MAX = 1e15;

/**
 * @param {Comparison} comparison
 * @param {number} before
 * @param {number} after
 */
function deviance({ beforePeriod, afterPeriod }, before, after) {
  /** @type {(count: number, mean: number) => number} */
  const term = (count, mean) => (count > 0 ? 2 * count * Math.log(count / mean) : 0);
  const all = before / beforePeriod + after / afterPeriod;
  const expected = (all * afterPeriod) / (beforePeriod + afterPeriod);
  let seen = before / beforePeriod;
  if (Math.abs(seen - expected) <= 0.5) return 0;
  seen += seen > expected ? -0.5 : 0.5;
  return term(seen, expected) + term(all - seen, all - expected);
}

/**
 * @param {Comparison} comparison
 * @param {number} before
 * @param {number} after
 */
function isNoise(comparison, before, after) {
  const { beforePeriod, afterPeriod, fixedTotal } = comparison;
  if (!beforePeriod || !afterPeriod) return false;
  const outside = fixedTotal && deviance(comparison, Math.max(0, fixedTotal - before), Math.max(0, fixedTotal - after));
  return deviance(comparison, before, after) + outside <= DEVIANCE_MAX;
}

/**
 * @param {Comparison} comparison
 * @param {number} first the weight in the first column
 * @param {number} second
 * @returns {Change}
 */
export function judgeChange(comparison, first, second) {
  const [before, after] = comparison.isNegated ? [second, first] : [first, second];
  const mark = !before && after ? "new" : before && !after ? "removed" : "";
  if (before !== after && isNoise(comparison, before, after)) return { before, after, mark, verdict: "noise" };
  if (Math.abs(after - before) <= SAME_SHARE * before) return { before, after, mark, verdict: "same" };
  return { before, after, mark, verdict: after > before ? "grew" : "shrank" };
}

/**
 * @param {Change} change
 * @returns {string} "#rrggbb", light enough for a dark label
 */
export function changeColor({ before, after, verdict }) {
  if (verdict === "same" || verdict === "noise") return CHANGE_GREY;
  const depth = Math.min(1, 2 * (1 - Math.min(before, after) / Math.max(before, after)));
  const channels = [16, 8, 0].map((shift) => {
    const [from, to] = CHANGE_RAMPS[verdict].map((color) => (color >> shift) & 0xff);
    return Math.floor(from + (to - from) * depth + 0.5);
  });
  return `#${channels.map((channel) => channel.toString(16).padStart(2, "0")).join("")}`;
}

/**
 * @param {Change} change whose weight before is not 0
 * @returns {string} such as "+12.5%"
 */
export function formatChangePercent({ before, after }) {
  const share = Math.abs(after - before) / before;
  const sign = after > before ? "+" : after < before ? "-" : "";
  if (share <= 1) return sign + formatShare(share < 1 ? Math.min(share, 0.999) : 1);
  return `${sign}${share * 100 > PERCENT_MAX ? ">" : ""}${formatNumber(Math.round(Math.min(share * 100, PERCENT_MAX)))}%`;
}

/**
 * @param {import("./units.js").Units} units
 * @param {Change} change
 * @param {boolean} [isSelf] a self weight is not called new or removed
 * @returns {string} such as "+20 ms from 80 ms, +25.0%, within noise"
 */
export function formatChange(units, change, isSelf) {
  const { before, after, mark, verdict } = change;
  if (before === after) return "unchanged";
  const size = (after > before ? "+" : "-") + formatWeight(units, Math.abs(after - before));
  const doubt = verdict === "noise" ? ", within noise" : "";
  if (mark && isSelf) return `${size} ${mark === "new" ? "from" : "to"} 0${doubt}`;
  if (mark) return `${mark}, ${size}${doubt}`;
  const from = formatWeight(units.scale === "count" ? { ...units, word: "" } : units, before);
  return `${size} from ${from}, ${formatChangePercent(change)}${doubt}`;
}
