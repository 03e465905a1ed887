/* When each sample was taken, and on which thread, as lib/formats/packed_times.c writes it. Times are in ns. */

/**
 * A thread's samples, sorted by time. Neighbours that are alike share a run.
 * @typedef {object} Track
 * @property {string} key what pfocus --thread calls it
 * @property {string} name
 * @property {string} label of its file, from pmerge --label
 * @property {number} pid -1 if unknown
 * @property {number} tid
 * @property {Float64Array} time
 * @property {Uint32Array} stack
 * @property {Uint32Array} run
 * @property {{ kind: number[], weight: number[], length: number[] }} runs
 * @property {number} longest of the lengths
 */

/**
 * @typedef {object} Times
 * @property {number[]} axis its start and end
 * @property {Track[]} tracks
 * @property {number} period how long to draw a sample whose length is unknown
 */

/* Any other kind is a moment. These last throughout their length. */
const SAMPLE_RUNNING = 1;
export const SAMPLE_BLOCKED = 2;

/* A timer is not exact, so a gap of up to this many periods is no pause. */
const PERIOD_SLACK = 1.5;
const PERIOD_SAMPLES_MAX = 2000;
const PERIODS_ON_AXIS_MIN = 200;

/**
 * @param {import("../viewer/model.js").Cursor} cursor
 * @returns {Track}
 */
function readTrack(cursor) {
  const [pid, tid] = [cursor.number() - 1, cursor.number() - 1];
  const [name, label] = [cursor.section(), cursor.section()].map(({ bytes }) => new TextDecoder().decode(bytes));
  const [count, first, tick] = [cursor.number(), cursor.number(), cursor.number()];
  const [gaps, stacks, packedRuns] = [cursor.section(), cursor.section(), cursor.section()];
  const [time, stack, run] = [new Float64Array(count), new Uint32Array(count), new Uint32Array(count)];
  for (let at = 0, reached = first; at < count; at++) {
    time[at] = reached += gaps.number() * tick;
    stack[at] = stacks.number();
  }
  /** @type {Track["runs"]} */
  const runs = { kind: [], weight: [], length: [] };
  for (let at = 0; at < count; ) {
    run.fill(runs.kind.length, at, (at += packedRuns.number()));
    runs.kind.push(packedRuns.number());
    runs.weight.push(packedRuns.number());
    runs.length.push(packedRuns.number());
  }
  const longest = runs.length.reduce((most, length) => Math.max(most, length), 0);
  return { key: tid < 0 ? name : `${tid}`, name, label, pid, tid, time, stack, run, runs, longest };
}

/**
 * A thread that seldom runs has long gaps, so it is the shortest median gap of any thread.
 * @param {Track[]} tracks
 * @param {number} duration
 */
function estimatePeriod(tracks, duration) {
  let period = duration / PERIODS_ON_AXIS_MIN;
  for (const { time, runs } of tracks) {
    if (!runs.length.includes(0)) continue;
    const gaps = time.slice(1, PERIOD_SAMPLES_MAX).map((next, at) => next - time[at]).sort();
    period = Math.min(period, gaps[gaps.length >> 1] || Infinity);
  }
  return period;
}

/**
 * @param {import("../viewer/model.js").Cursor} cursor
 * @returns {Times}
 */
export function readTimes(cursor) {
  const [, , from, to, trackCount] = Array.from({ length: 6 }, () => cursor.number());
  const tracks = Array.from({ length: trackCount }, () => readTrack(cursor));
  return { axis: [from, to], tracks, period: estimatePeriod(tracks, to - from) };
}

/**
 * @param {Track} track
 * @param {number} moment
 * @returns {number} the first sample that is not before it
 */
export function firstSampleFrom({ time }, moment) {
  let [low, high] = [0, time.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (time[middle] < moment) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * @param {Track} track
 * @param {number} at a sample
 * @param {number} period
 * @returns {number} up to when it is drawn, which is no later than the next one starts
 */
export function endOfSample({ time, run, runs }, at, period) {
  const kind = runs.kind[run[at]];
  const length = runs.length[run[at]] || period;
  const reach = kind === SAMPLE_RUNNING || kind === SAMPLE_BLOCKED ? length : PERIOD_SLACK * length;
  return at + 1 < time.length && time[at + 1] - time[at] <= reach ? time[at + 1] : time[at] + length;
}

/**
 * @param {Track} track
 * @param {number} moment
 * @param {number} tolerance how far away a sample may be
 * @param {number} period
 * @returns {number} the nearest sample, or -1
 */
export function sampleNear(track, moment, tolerance, period) {
  const next = firstSampleFrom(track, moment);
  const since = next > 0 ? moment - endOfSample(track, next - 1, period) : Infinity;
  const until = next < track.time.length ? track.time[next] - moment : Infinity;
  return Math.min(since, until) > tolerance ? -1 : since < until ? next - 1 : next;
}

/**
 * @param {Track[]} tracks
 * @param {string} list of keys, between commas
 */
export function selectTracks(tracks, list) {
  const keys = new Set(list ? list.split(",") : []);
  return tracks.filter(({ key }) => keys.has(key));
}

/**
 * Counts as pfocus --range does.
 * @param {Track[]} tracks
 * @param {number} from
 * @param {number} to
 * @param {number} stackCount
 * @returns {Float64Array} the weight of each stack
 */
export function weighRange(tracks, from, to, stackCount) {
  const sums = new Float64Array(stackCount);
  for (const track of tracks) {
    const { time, stack, run, runs: { kind, weight, length } } = track;
    for (let at = firstSampleFrom(track, from - track.longest), end = firstSampleFrom(track, to); at < end; at++) {
      const alike = run[at];
      if (kind[alike] === SAMPLE_RUNNING || kind[alike] === SAMPLE_BLOCKED) {
        const overlap = Math.min(time[at] + length[alike], to) - Math.max(time[at], from);
        if (overlap > 0) sums[stack[at]] += weight[alike] === length[alike] ? overlap : weight[alike];
      } else if (time[at] >= from) {
        sums[stack[at]] += weight[alike];
      }
    }
  }
  return sums;
}

/**
 * @param {Track} track
 * @param {number[]} span
 * @param {number} period
 * @returns {number} for how long it ran
 */
export function runningTime(track, [from, to], period) {
  let sum = 0;
  for (let at = firstSampleFrom(track, from), end = firstSampleFrom(track, to); at < end; at++) {
    if (track.runs.kind[track.run[at]] !== SAMPLE_BLOCKED) sum += track.runs.length[track.run[at]] || period;
  }
  return sum;
}

/**
 * @param {string} text "START,END" in seconds
 * @returns {number[] | undefined} unless it is empty
 */
export function parseSpan(text) {
  return text ? text.split(",", 2).map((seconds) => Math.round(Number(seconds) * 1e9)) : undefined;
}

/** @param {number[]} span */
export function formatSpan(span) {
  return span.map((ns) => (ns / 1e9).toFixed(9).replace(/\.?0+$/, "")).join();
}
