/* Draws one row of the timeline: running time from the bottom, blocked time above it, and what ran or waited. */
import { commonBox, findStretches, ownBox } from "../analysis/activity.js";
import { startCanvas, themeColor } from "../widgets/elements.js";
import { LABEL_FONTS, fitFrame } from "../widgets/picture.js";

/** @typedef {import("../analysis/activity.js").Activity} Activity */
/** @typedef {{ frame: number, isWait: boolean, from: number, to: number }} TrackLabel */

export const TRACK_HEIGHT = 24;

/* In pixels. Running time is named in parts of about this width. */
const TRACK_LABEL_WIDTH = 130;
const TRACK_LABEL_WIDTH_MIN = 36;
/* So that one sample among thousands can be seen. */
const BAR_HEIGHT_MIN = 2;
const UNLIT_ALPHA = 0.3;
/* Behind a run, where the thread was preempted or had no sample. */
const RUN_BACKING_ALPHA = 0.3;

/**
 * @param {import("../analysis/profile.js").Profile} profile
 * @param {Activity} activity of one thread
 * @returns {TrackLabel[]}
 */
function findTrackLabels(profile, activity) {
  /** @type {TrackLabel[]} */
  const labels = [];
  for (const { state, from, to } of findStretches(activity, true)) {
    if (state === "none" || to - from < TRACK_LABEL_WIDTH_MIN) continue;
    const isWait = state === "blocked";
    const parts = isWait ? 1 : Math.max(1, Math.floor((to - from) / TRACK_LABEL_WIDTH));
    for (let part = 0; part < parts; part++) {
      const [left, right] = [part, part + 1].map((edge) => from + Math.round(((to - from) * edge) / parts));
      const frame = profile.frames.plain(profile.model.name[ownBox(profile, commonBox(profile, activity[state], left, right), isWait)]);
      if (part && labels[labels.length - 1].frame === frame) labels[labels.length - 1].to = right;
      else labels.push({ frame, isWait, from: left, to: right });
    }
  }
  return labels.filter(({ frame }) => profile.frames.functionOf[frame] >= 0);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {import("../analysis/profile.js").Profile} profile
 * @param {Activity} activity of one thread
 */
function paintTrackLabels(context, profile, activity) {
  const measure = (/** @type {string} */ text) => context.measureText(text).width;
  Object.assign(context, { font: `11px ${LABEL_FONTS}`, textAlign: "center", globalAlpha: 1 });
  const [text, muted] = [themeColor("text"), themeColor("muted")];
  for (const { frame, isWait, from, to } of findTrackLabels(profile, activity)) {
    const name = fitFrame(profile.frames, frame, to - from - 8, measure);
    const long = `blocked in ${name}`;
    context.fillStyle = isWait ? muted : text;
    context.fillText(isWait && measure(long) < to - from - 8 ? long : name, (from + to) / 2, TRACK_HEIGHT / 2 + 4);
  }
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {import("../analysis/profile.js").Profile} profile
 * @param {Activity} activity
 * @param {boolean} isOneThread if not, the most that ran at once fill the height
 * @param {string} litColor empty if nothing is marked
 */
export function paintTrack(canvas, profile, activity, isOneThread, litColor) {
  const { running, blocked } = activity;
  const context = startCanvas(canvas, running.threads.length, TRACK_HEIGHT);
  const [top, full] = [2, TRACK_HEIGHT - 3];
  const peak = running.threads.reduce((most, threads) => Math.max(most, threads), 1);
  /** @type {(share: number) => number} */
  const barOf = (share) => (share > 0 ? Math.max(BAR_HEIGHT_MIN, Math.round(Math.min(share, 1) * full)) : 0);
  /** @type {(color: string, alpha: number, hangs: boolean, shareAt: (column: number) => number) => void} */
  const paintBars = (color, alpha, hangs, shareAt) => {
    Object.assign(context, { fillStyle: color, globalAlpha: alpha });
    for (let column = 0, left = 0; column < running.threads.length; column++) {
      const height = barOf(shareAt(column));
      if (height === barOf(shareAt(column + 1))) continue;
      if (height) context.fillRect(left, hangs ? top : top + full - height, column + 1 - left, height);
      left = column + 1;
    }
  };
  const alpha = litColor ? UNLIT_ALPHA : 1;
  Object.assign(context, { fillStyle: themeColor("running"), globalAlpha: alpha * RUN_BACKING_ALPHA });
  for (const { state, from, to } of isOneThread ? findStretches(activity, true) : []) if (state === "running") context.fillRect(from, top, to - from, full);
  // In a group, blocked threads share what room the running ones leave.
  const waited = (/** @type {Float32Array} */ threads, /** @type {number} */ column) =>
    isOneThread ? threads[column] : (threads[column] / blocked.threads[column]) * (1 - running.threads[column] / peak);
  paintBars(themeColor("blocked"), alpha, true, (column) => waited(blocked.threads, column));
  if (litColor) paintBars(litColor, 0.45, true, (column) => waited(blocked.lit, column));
  paintBars(themeColor("running"), alpha, false, (column) => running.threads[column] / peak);
  if (litColor) paintBars(litColor, 1, false, (column) => running.lit[column] / peak);
  // A label goes by the time that samples cover, and a heap's records differ in bytes instead.
  if (isOneThread && !profile.data.metaLine.includes('"event":"heap-')) paintTrackLabels(context, profile, activity);
}
