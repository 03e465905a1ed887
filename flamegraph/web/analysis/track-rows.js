/* The rows of the timeline: threads by process, with pools of like threads and idle threads folded. */
import { SAMPLE_BLOCKED, runningTime } from "./times.js";

/** @typedef {import("./times.js").Track} Track */

/**
 * @typedef {object} TrackRow
 * @property {string} name
 * @property {string} detail
 * @property {Track[]} tracks
 * @property {TrackRow[]} parts none, if it is one thread
 * @property {boolean} isOpen
 */

/* Of the busiest thread's running time. */
const IDLE_SHARE = 0.01;
/* Of its blocked time. A thread that spends more than this outside its usual wait has been held up. */
const UNUSUAL_WAIT_SHARE = 0.02;
const POOL_THREADS_MIN = 8;
/* With more rows than this, processes start folded. */
const OPEN_ROWS_MAX = 16;

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => string} keyOf
 */
export function groupBy(items, keyOf) {
  /** @type {Map<string, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return [...groups.values()];
}

/** @param {Track} track */
function waitsInOnePlace({ stack, run, runs }) {
  /** @type {Map<number, number>} */
  const waits = new Map();
  let [all, most] = [0, 0];
  for (let at = 0; at < run.length; at++) {
    if (runs.kind[run[at]] !== SAMPLE_BLOCKED) continue;
    const sum = (waits.get(stack[at]) ?? 0) + runs.length[run[at]];
    waits.set(stack[at], sum);
    [all, most] = [all + runs.length[run[at]], Math.max(most, sum)];
  }
  return all - most <= UNUSUAL_WAIT_SHARE * all;
}

/** @param {Track} track */
export function nameOfTrack({ label, name }) {
  return (label && `${label}: `) + (name || "thread");
}

/**
 * @param {Track} track
 * @returns {TrackRow}
 */
function threadRow(track) {
  return { name: nameOfTrack(track), detail: track.tid < 0 ? "" : `${track.tid}`, tracks: [track], parts: [], isOpen: false };
}

/**
 * @param {string} name
 * @param {TrackRow[]} parts
 * @returns {TrackRow}
 */
function groupRow(name, parts) {
  const tracks = parts.flatMap((part) => part.tracks);
  return { name, detail: `\u00d7${tracks.length}`, tracks, parts, isOpen: false };
}

/**
 * @param {TrackRow[]} rows
 * @param {(a: TrackRow, b: TrackRow) => number} busiestFirst
 * @returns {TrackRow[]} with one for each large set of names that differ only in their numbers
 */
function foldPools(rows, busiestFirst) {
  const poolName = (/** @type {TrackRow} */ { name }) => name.replace(/\d+/g, "*");
  return groupBy(rows, poolName).flatMap((pool) => (pool.length < POOL_THREADS_MIN ? pool : [groupRow(poolName(pool[0]), pool.sort(busiestFirst))]));
}

/**
 * @param {import("./times.js").Times} times
 * @returns {TrackRow[]}
 */
export function arrangeTracks({ tracks, axis, period }) {
  const running = new Map(tracks.map((track) => [track, runningTime(track, axis, period)]));
  const ran = (/** @type {{ tracks: Track[] }} */ row) => row.tracks.reduce((sum, track) => sum + Number(running.get(track)), 0);
  /** @type {(a: TrackRow, b: TrackRow) => number} */
  const busiestFirst = (a, b) => ran(b) - ran(a);
  const busiest = [...running.values()].reduce((most, time) => Math.max(most, time), 0);
  const idle = new Set(tracks.filter((track) => Number(running.get(track)) <= IDLE_SHARE * busiest && waitsInOnePlace(track)));
  if (idle.size === tracks.length) idle.clear();

  const processOf = (/** @type {Track} */ { label, pid }) => `${pid} ${label}`;
  const processes = groupBy(tracks.filter((track) => !idle.has(track)), processOf).map((threads) => {
    const [first] = threads;
    if (threads.length === 1) return threadRow(first);
    const leader = tracks.find((track) => track.tid === first.pid && processOf(track) === processOf(first)) ?? first;
    const name = first.pid < 0 ? first.label || "Threads" : `${nameOfTrack(leader)} (${first.pid})`;
    // The process's row has the label, which would leave its threads no room for their names.
    const parts = threads.map((track) => ({ ...threadRow(track), name: nameOfTrack({ ...track, label: "" }) }));
    return groupRow(name, foldPools(parts, busiestFirst).sort(busiestFirst));
  });
  const isAlone = processes.length === 1 && processes[0].parts.length > 0;
  const rows = isAlone ? processes[0].parts : foldPools(processes, busiestFirst).sort(busiestFirst);
  let room = OPEN_ROWS_MAX - rows.length;
  for (const row of rows) row.isOpen = processes.includes(row) && row.parts.length > 0 && (room -= row.parts.length) >= 0;

  const all = { ...groupRow(idle.size ? "Active threads" : "All threads", rows), parts: [] };
  return [...(rows.length > 2 ? [all] : []), ...rows, ...(idle.size ? [groupRow("Idle threads", [...idle].map(threadRow))] : [])];
}

/**
 * @param {TrackRow[]} rows
 * @param {number} depth
 * @returns {{ row: TrackRow, depth: number }[]} those that are not folded away, from the top
 */
export function listOpenRows(rows, depth = 0) {
  return rows.flatMap((row) => [{ row, depth }, ...(row.isOpen ? listOpenRows(row.parts, depth + 1) : [])]);
}
