/* Writes the packed profile of docs/internals/file-formats.md, like lib/formats/packed_write.c. */
import { walkInOrder } from "./stacks.js";

/**
 * @typedef {object} Packable
 * @property {import("./stacks.js").Stacks} stacks depth first, or in time order
 * @property {Float64Array[]} columns of weights, as in folded text
 * @property {string} metaLine
 * @property {boolean} isInTimeOrder
 */

const PACKED_FLAGS = { differential: 1, timeOrder: 2, fractions: 8 };
/* The largest double that is below 2^64. */
const PACKED_NUMBER_MAX = 2 ** 64 - 2048;

/** @param {number[]} numbers */
function packNumbers(numbers) {
  const bytes = [];
  for (const number of numbers) {
    let rest = Math.min(number, PACKED_NUMBER_MAX);
    for (; rest >= 128; rest = Math.floor(rest / 128)) bytes.push(128 + (rest % 128));
    bytes.push(rest);
  }
  return Uint8Array.from(bytes);
}

/**
 * Undoes unarmor().
 * @param {Blob} contents
 */
async function encodeZlibBase64(contents) {
  const deflated = new Uint8Array(await new Response(contents.stream().pipeThrough(new CompressionStream("deflate"))).arrayBuffer());
  return btoa(Array.from(deflated, (byte) => String.fromCharCode(byte)).join(""));
}

/**
 * @param {import("./frames.js").Frames} frames
 * @param {Packable} profile
 * @returns {Promise<string>} base64
 */
export function packStacks(frames, { stacks, columns, metaLine, isInTimeOrder }) {
  const hasFractions = columns.some((column) => !column.every(Number.isInteger));
  /** @type {number[][]} */
  const [steps, added, after, before] = [[], [], [], []];
  /** @type {Map<number, number>} */
  const places = new Map();
  walkInOrder(stacks, (stack, drop, fresh) => {
    steps.push(drop, fresh.length);
    for (const node of fresh.reverse()) {
      const frame = stacks.paths.name[node];
      added.push(places.get(frame) ?? 0);
      if (!places.has(frame)) places.set(frame, places.size + 1);
    }
    columns.forEach((column, at) => {
      const [section, weight] = [at === columns.length - 1 ? after : before, column[stack]];
      section.push(Math.floor(weight));
      if (hasFractions) section.push(Math.min(Math.round((weight % 1) * 1e9), 1e9 - 1) * 1e9);
    });
  });
  const flags = (columns.length > 1 ? PACKED_FLAGS.differential : 0) | (isInTimeOrder ? PACKED_FLAGS.timeOrder : 0) | (hasFractions ? PACKED_FLAGS.fractions : 0);
  const names = [...places.keys()].flatMap((frame) => [frames.bytes(frame).slice(), "\n"]);
  const sections = [[metaLine], names, ...[steps, added, after, before].map((numbers) => [packNumbers(numbers)])].map((parts) => new Blob(parts));
  const head = packNumbers([1, flags, steps.length / 2, added.length]);
  return encodeZlibBase64(new Blob([head, ...sections.flatMap((section) => [packNumbers([section.size]), section])]));
}
