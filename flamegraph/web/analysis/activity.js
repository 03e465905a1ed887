/* What threads did in each pixel of a track, and the stretches of running and waiting that this adds up to. */
import { ROOT } from "../viewer/model.js";
import { FUNCTION_UNSEEN } from "./frames.js";
import { SAMPLE_BLOCKED, endOfSample, firstSampleFrom } from "./times.js";

/**
 * For each column.
 * @typedef {object} Layer
 * @property {Float32Array} threads how many were in this state, on average
 * @property {Float32Array} lit the part of those whose stacks are marked
 * @property {Uint32Array} stack that of the longest sample
 * @property {Float32Array} longest
 */

/** @typedef {{ running: Layer, blocked: Layer }} Activity */
/** @typedef {{ state: "running" | "blocked" | "none", from: number, to: number }} Stretch in columns */

/* In columns. A thread that is preempted for less than this is still at the same work. */
const PAUSE_MIN = 24;
/* Every wait goes through these, so they do not tell one from another. */
const WAIT_INTERNALS = /^(_|syscall$|futex)/;

/**
 * @param {import("./times.js").Track[]} tracks
 * @param {number[]} span
 * @param {number} columns
 * @param {number} period
 * @param {Uint8Array} [marks] for each stack
 * @returns {Activity}
 */
export function measureActivity(tracks, [from, to], columns, period, marks) {
  const floats = () => new Float32Array(columns);
  const [running, blocked] = [0, 1].map(() => ({ threads: floats(), lit: floats(), stack: new Uint32Array(columns), longest: floats() }));
  const scale = columns / (to - from);
  for (const track of tracks) {
    const { time, stack, run, runs: { kind } } = track;
    for (let at = Math.max(0, firstSampleFrom(track, from) - 1), end = firstSampleFrom(track, to); at < end; at++) {
      const layer = kind[run[at]] === SAMPLE_BLOCKED ? blocked : running;
      const left = Math.max(0, (time[at] - from) * scale);
      const right = Math.min(columns, (endOfSample(track, at, period) - from) * scale);
      for (let column = Math.floor(left); column < right; column++) {
        const share = Math.min(right, column + 1) - Math.max(left, column);
        layer.threads[column] += share;
        if (marks?.[stack[at]]) layer.lit[column] += share;
        if (share <= layer.longest[column]) continue;
        layer.longest[column] = share;
        layer.stack[column] = stack[at];
      }
    }
  }
  return { running, blocked };
}

/**
 * @param {Activity} activity
 * @param {boolean} isOneThread many threads count as running if any is
 * @returns {Stretch[]} which cover all the columns
 */
export function findStretches({ running, blocked }, isOneThread) {
  /** @type {Stretch[]} */
  const stretches = [];
  running.threads.forEach((ran, column) => {
    const state = blocked.threads[column] > (isOneThread || !ran ? ran : Infinity) ? "blocked" : ran ? "running" : "none";
    const [before, last] = [stretches[stretches.length - 2], stretches[stretches.length - 1]];
    const isOtherWait = isOneThread && state === "blocked" && blocked.stack[column] !== blocked.stack[column - 1];
    if (last?.state === state && !isOtherWait) {
      last.to++;
    } else if (state === "running" && before?.state === state && last.state === "none" && last.to - last.from < PAUSE_MIN) {
      stretches.pop();
      before.to = column + 1;
    } else {
      stretches.push({ state, from: column, to: column + 1 });
    }
  });
  return stretches;
}

/**
 * @param {import("./profile.js").Profile} profile
 * @param {Layer} layer
 * @param {number} from a column
 * @param {number} to
 * @returns {number} the deepest box of the model that most of these columns have in their stacks
 */
export function commonBox({ model: { parent, end }, leaves }, { threads, stack }, from, to) {
  const boxes = stack.slice(from, to).filter((_, at) => threads[from + at] > 0).map((one) => leaves[one]).sort();
  // Boxes are numbered depth first, so one that holds most of them holds the median.
  let box = boxes[boxes.length >> 1] ?? ROOT;
  while (box !== ROOT && 2 * boxes.reduce((count, other) => count + Number(other >= box && other < end[box]), 0) <= boxes.length) box = parent[box];
  return box;
}

/**
 * @param {import("./profile.js").Profile} profile
 * @param {number} box of the model
 * @param {boolean} isWait
 * @returns {number} the last box on the way to it that is not the kernel's or a marker, nor for a wait a library's internal
 */
export function ownBox({ model: { parent, name }, frames }, box, isWait) {
  const isMarker = (/** @type {number} */ at) => frames.functionOf[name[at]] === FUNCTION_UNSEEN;
  const isPlumbing = (/** @type {number} */ at) => isMarker(at) || (isWait && (frames.kind(name[at]) === "inlined" || WAIT_INTERNALS.test(frames.text(name[at]))));
  let own = box;
  // From the first kernel frame, since a name that the C library has too does not tell which it is.
  for (let at = box; at !== ROOT; at = parent[at]) if (frames.kind(name[at]) === "kernel") own = parent[at];
  while (own !== ROOT && isPlumbing(own)) own = parent[own];
  // A kernel thread has nothing else.
  if (frames.functionOf[name[own]] < 0) for (own = box; isMarker(own); ) own = parent[own];
  return own;
}

/**
 * @param {import("./stacks.js").Stacks} stacks
 * @param {Uint8Array} marks for each frame
 * @returns {Uint8Array} for each stack, 1 if it has a marked frame
 */
export function markStacks({ paths: { parent, name }, leaf }, marks) {
  const marked = new Uint8Array(parent.length);
  for (let node = 1; node < parent.length; node++) marked[node] = marked[parent[node]] | Number(marks[name[node]] > 0);
  return Uint8Array.from(leaf, (node) => marked[node]);
}
