/* Times in words, and the marks of a clock axis. */
import { formatTime } from "../viewer/units.js";
import { make } from "./elements.js";

const TICK_SPACING_MIN = 72;

/**
 * @param {number} ns
 * @param {number} precision the least difference to show
 */
export function formatMoment(ns, precision) {
  return `${(ns / 1e9).toFixed(Math.max(0, Math.min(9, Math.ceil(9 - Math.log10(precision) - 1e-9))))} s`;
}

/**
 * @param {number[]} span
 * @returns {string} such as "1.000 s to 1.300 s (300 ms)"
 */
export function describeSpan([from, to]) {
  return `${[from, to].map((ns) => formatMoment(ns, (to - from) / 100)).join(" to ")} (${formatTime(to - from)})`;
}

/**
 * @param {number[]} span
 * @param {number} width
 * @returns {HTMLElement[]} at round times
 */
export function makeTicks([from, to], width) {
  const least = Math.max(1, (TICK_SPACING_MIN * (to - from)) / Math.max(width, 1));
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * Number([1, 2, 5, 10].find((factor) => factor * power >= least));
  const ticks = [];
  for (let tick = Math.ceil(from / step) * step; tick < to; tick += step) {
    const share = (tick - from) / (to - from);
    const label = formatMoment(tick, step);
    ticks.push(make("span", { style: `left: ${100 * share}%` }, (1 - share) * width > 7 * label.length && label));
  }
  return ticks;
}
