/* A flame chart of one thread on the clock. Its weights are ns, and where the thread has no sample only the root has a box. */
import { ROOT } from "../viewer/model.js";
import { layOutInOrder } from "./stacks.js";
import { endOfSample, firstSampleFrom } from "./times.js";

/* Finer than any screen. Of the samples within one slot, the first stands for all. */
const CHART_SLOTS = 4000;
/* A few pixels. On a busy machine, shorter gaps in one stack would cut every box too thin for its name. */
const CHART_GAP_SLOTS_MIN = 24;

/**
 * @param {import("./profile.js").Profile} profile
 * @param {import("./stacks.js").Stacks} stacks numbered as the samples have them
 * @param {import("./times.js").Track} track
 * @param {number} from
 * @param {number} to
 * @returns {import("./tree.js").Tree}
 */
export function layOutOnClock({ frames, times }, stacks, track, from, to) {
  const slot = (to - from) / CHART_SLOTS;
  /** @type {number[][]} */
  const [leaves, lengths] = [[], []];
  let reached = from;
  /** @type {(leaf: number, end: number) => void} */
  const extend = (leaf, end) => {
    if (end <= reached) return;
    leaves.push(leaf);
    lengths.push(end - reached);
    reached = end;
  };
  for (let at = Math.max(0, firstSampleFrom(track, from) - 1); at < track.time.length && track.time[at] < to; ) {
    const next = Math.max(at + 1, firstSampleFrom(track, track.time[at] + slot) - 1);
    const leaf = stacks.leaf[track.stack[at]];
    extend(leaf === leaves[leaves.length - 1] && track.time[at] - reached < CHART_GAP_SLOTS_MIN * slot ? leaf : ROOT, track.time[at]);
    extend(leaf, Math.min(to, endOfSample(track, next - 1, times?.period ?? 0)));
    at = next;
  }
  extend(ROOT, to);
  const inOrder = { paths: stacks.paths, leaf: Uint32Array.from(leaves), loads: { weight: Float64Array.from(lengths) } };
  return { ...layOutInOrder(frames, inOrder, true), origin: from };
}

/**
 * @param {import("./tree.js").Tree} chart
 * @param {number} box
 * @returns {number[]} when it starts and ends
 */
export function spanOfBox({ origin = 0, start, weight }, box) {
  return [origin + start[box], origin + start[box] + weight[box]].map(Math.round);
}
