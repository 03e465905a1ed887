/* What a row of the timeline was doing at one moment. */
import { fitLabel } from "../viewer/label.js";
import { formatNumber, formatTime } from "../viewer/units.js";
import { ownBox } from "../analysis/activity.js";
import { SAMPLE_BLOCKED, endOfSample, sampleNear } from "../analysis/times.js";
import { groupBy, nameOfTrack } from "../analysis/track-rows.js";
import { pathTo } from "../analysis/tree.js";
import { formatMoment } from "../widgets/axis.js";
import { make, swatch } from "../widgets/elements.js";

/** @typedef {import("../analysis/profile.js").Profile} Profile */
/** @typedef {import("../analysis/times.js").Track} Track */

const MOMENT_LINES_MAX = 14;
/* Of the frames beyond the program's own last one, which are the kernel's or a library's. */
const MOMENT_INNER_LINES = 2;
const MOMENT_OTHERS_MAX = 4;
/* How far from the pointer a sample may be. */
const MOMENT_PIXELS = 5;
const MOMENT_COLUMNS = 72;
const MOMENT_COLUMN_WIDTH = 8.5;

/**
 * @param {Profile} profile
 * @param {number} box of the model
 * @param {string} [suffix]
 */
function frameLine({ frames, model }, box, suffix = "") {
  const frame = model.name[box];
  const columns = Math.max(MOMENT_COLUMNS / 3, Math.min(MOMENT_COLUMNS, Math.floor(innerWidth / MOMENT_COLUMN_WIDTH)) - suffix.length);
  return make("li", {}, swatch(frames.color(frame)), fitLabel(frames.text(frame), frames.brief(frame), columns), suffix && make("span", { class: "muted" }, suffix));
}

/**
 * @param {HTMLElement[]} lines
 * @param {number} most
 */
function limitLines(lines, most) {
  return lines.length <= most + 1 ? lines : [...lines.slice(0, most), make("li", { class: "muted" }, `${formatNumber(lines.length - most)} more`)];
}

/**
 * @param {Track} track
 * @param {number} at a wait, which may have come as several samples
 * @param {number} period
 */
function lengthOfWait(track, at, period) {
  const continues = (/** @type {number} */ one) => track.stack[one] === track.stack[one + 1] && endOfSample(track, one, period) >= track.time[one + 1];
  let [first, last] = [at, at];
  while (first > 0 && continues(first - 1)) first--;
  while (continues(last)) last++;
  return endOfSample(track, last, period) - track.time[first];
}

/**
 * @param {Profile} profile
 * @param {Track[]} tracks
 * @param {number} moment
 * @param {number} tolerance
 */
function findSamples(profile, tracks, moment, tolerance) {
  return tracks.flatMap((track) => {
    const at = sampleNear(track, moment, tolerance, profile.times?.period ?? 0);
    if (at < 0) return [];
    const [leaf, isWait] = [profile.leaves[track.stack[at]], track.runs.kind[track.run[at]] === SAMPLE_BLOCKED];
    return [{ track, at, leaf, isWait, own: ownBox(profile, leaf, isWait) }];
  });
}

/**
 * @param {Profile} profile
 * @param {ReturnType<typeof findSamples>} samples
 * @returns {HTMLElement[]} a line for each function, those that run first
 */
function listPlaces(profile, samples) {
  return groupBy(samples, ({ isWait, own }) => `${isWait} ${profile.model.name[own]}`)
    .sort((a, b) => Number(a[0].isWait) - Number(b[0].isWait) || b.length - a.length)
    .map(([{ own, isWait, track }, ...others]) => {
      const threads = others.length ? `${formatNumber(others.length + 1)} threads` : nameOfTrack(track);
      return frameLine(profile, own, ` \u00b7 ${threads}${isWait ? ", blocked" : ""}`);
    });
}

/**
 * @param {Profile} profile
 * @param {{ leaf: number, own: number }} sample
 * @returns {HTMLElement[]} leaf first
 */
function listStack(profile, { leaf, own }) {
  const path = pathTo(profile.model, leaf).filter((box) => profile.frames.functionOf[profile.model.name[box]] >= 0).reverse();
  const [inner, outer] = [path.filter((box) => box > own), path.filter((box) => box <= own)].map((boxes) => boxes.map((box) => frameLine(profile, box)));
  outer[0]?.classList.add("own");
  return [...limitLines(inner.slice(0, -MOMENT_INNER_LINES), 1), ...inner.slice(-MOMENT_INNER_LINES), ...limitLines(outer, MOMENT_LINES_MAX)];
}

/**
 * @param {Profile} profile
 * @param {import("../analysis/track-rows.js").TrackRow} row
 * @param {number} moment
 * @param {number} pixel the time that one stands for
 * @param {string} active what a thread that is not blocked is said to be doing
 * @returns {HTMLElement[]} a thread's stack, and during a wait what others ran; or the functions that a group's threads were in
 */
export function describeMoment(profile, row, moment, pixel, active) {
  const { tracks = [], period = 0 } = profile.times ?? {};
  const samples = findSamples(profile, row.tracks, moment, MOMENT_PIXELS * pixel);
  /** @type {(state: string, lines: HTMLElement[]) => HTMLElement[]} */
  const tell = (state, lines) => [make("b", {}, `${row.name} ${row.detail}`.trim()), make("p", {}, `At ${formatMoment(moment, pixel)}: ${state}`), make("ol", {}, ...lines)];
  if (!samples.length) return tell("no sample", []);
  if (row.tracks.length > 1) {
    const waits = samples.filter(({ isWait }) => isWait).length;
    return tell(`${formatNumber(samples.length - waits)} ${active}${waits ? `, ${formatNumber(waits)} blocked` : ""}`, limitLines(listPlaces(profile, samples), MOMENT_LINES_MAX));
  }
  const [sample] = samples;
  if (!sample.isWait) return tell(active, listStack(profile, sample));
  const running = listPlaces(profile, findSamples(profile, tracks, moment, MOMENT_PIXELS * pixel).filter(({ isWait }) => !isWait));
  const meanwhile = running.length ? [make("p", { class: "meanwhile" }, "Running meanwhile:"), make("ol", {}, ...limitLines(running, MOMENT_OTHERS_MAX))] : [];
  return [...tell(`blocked for ${formatTime(lengthOfWait(sample.track, sample.at, period))}`, listStack(profile, sample)), ...meanwhile];
}
