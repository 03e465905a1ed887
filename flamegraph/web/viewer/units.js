/**
 * Weights as people read them, exactly as lib/profile/units.c writes them.
 * @typedef {object} Units
 * @property {"count" | "time" | "bytes"} scale
 * @property {string} word
 * @property {number} factor
 * @property {number} samplesPerWeight 0 if sample counts are not shown
 * @property {boolean} samplesAreExact
 */

const COUNT_MAX = 1.8e19;

/** @param {number} number */
export function formatNumber(number) {
  if (number >= COUNT_MAX || (number > 0 && number < 0.1)) return `${Number(number.toPrecision(3))}`;
  const hundredths = Math.round((number % 1) * 100);
  const whole = Math.floor(number) + Math.floor(hundredths / 100);
  const fraction = `${(hundredths % 100) / 100}`.slice(1);
  const grouped = `${whole}`.replace(/\B(?=(\d{3})+$)/g, ",");
  return (Number.isSafeInteger(whole) ? "" : "\u2248") + grouped + fraction;
}

/** @param {number} number at least 1 */
function threeDigits(number) {
  if (number >= 99.95) return formatNumber(Math.round(number));
  return number.toFixed(number >= 9.995 ? 1 : 2);
}

/** @param {number} ns */
export function formatTime(ns) {
  const words = ["\u00b5s", "ms", "s"];
  if (ns < 999.5) return `${Math.round(ns)} ns`;
  let number = ns / 1000;
  for (; number >= 999.5 && words.length > 1; number /= 1000) words.shift();
  return `${threeDigits(number)} ${words[0]}`;
}

/** @param {number} bytes at least 1024 */
function formatBytes(bytes) {
  const prefixes = [..."KMGTPE"];
  let number = bytes / 1024;
  for (; number >= 1023.5 && prefixes.length > 1; number /= 1024) prefixes.shift();
  return `${threeDigits(number).replace(",", "")} ${prefixes[0]}iB`;
}

/**
 * @param {number} number
 * @param {string} word
 */
function formatCount(number, word) {
  const isSingular = number === 1 && (word === "samples" || word === "bytes");
  return formatNumber(number) + (word && " ") + (isSingular ? word.slice(0, -1) : word);
}

/**
 * @param {Units} units
 * @param {number} weight
 * @returns {string} such as "1.21 s"
 */
export function formatWeight(units, weight) {
  const number = weight * units.factor;
  if (units.scale === "time" && number >= 1 && number < COUNT_MAX) return formatTime(number);
  if (units.scale === "bytes" && number >= 1024) return formatBytes(number);
  return formatCount(number, units.word);
}

/**
 * @param {Units} units
 * @param {number} weight
 * @returns {string} such as "1.21 s, 1,203 samples"
 */
export function formatAmount(units, weight) {
  const amount = formatWeight(units, weight);
  if (!units.samplesPerWeight) return amount;
  const samples = Math.max(Math.round(weight * units.samplesPerWeight), weight > 0 ? 1 : 0);
  return `${amount}, ${units.samplesAreExact ? "" : "\u2248"}${formatCount(samples, "samples")}`;
}

/** @param {number} share from 0 to 1 */
export function formatShare(share) {
  const hundredths = Math.round(share * 10000);
  const tenths = Math.round(share * 1000);
  // Decimal weights that are added in another order differ in their last bits.
  if (share >= 1 - 1e-12) return "100%";
  if (share <= 0) return "0%";
  if (tenths === 1000) return ">99.9%";
  if (hundredths === 0) return "<0.01%";
  return `${hundredths < 1000 ? (hundredths / 100).toFixed(2) : (tenths / 10).toFixed(1)}%`;
}
