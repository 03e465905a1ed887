/* From a view to the trees and figures that it shows. Each stage is redone only when its input changes. */
import { Matcher } from "../viewer/matcher.js";
import { ROOT } from "../viewer/model.js";
import { Search, spellFrame } from "../viewer/search.js";
import { BottomUp } from "./bottom-up.js";
import { findCalls, sumByKey, weightsOf } from "./costs.js";
import { TAG_LENGTH } from "./frames.js";
import { clipStacks, layOutInOrder, layOutMerged, stacksOfChart, stacksOfTree } from "./stacks.js";
import { applyStep, formatSteps, parseSteps } from "./steps.js";
import { layOutOnClock } from "./time-chart.js";
import { parseSpan, runningTime, selectTracks, weighRange } from "./times.js";
import { calleesOf, pathTo, loadsOf } from "./tree.js";
import { followChartZoom, followZoom } from "./zoom.js";

/** @typedef {import("./stacks.js").Stacks} Stacks */
/** @typedef {import("./times.js").Track} Track */
/** @typedef {import("./tree.js").Tree} Tree */
/** @typedef {import("./view.js").View} View */

/**
 * @template {unknown[]} A
 * @template R
 * @param {(...args: A) => R} compute
 * @returns {(...args: A) => R} which remembers its last result
 */
export function memo(compute) {
  /** @type {{ args: A, result: R } | undefined} */
  let last;
  return (...args) => {
    if (!last || last.args.some((arg, i) => arg !== args[i])) last = { args, result: compute(...args) };
    return last.result;
  };
}

export class Analysis {
  /**
   * @param {import("./profile.js").Profile} profile
   * @param {View} view which the owner replaces at will
   * @param {() => void} onAnswer called when a search that took time has ended
   */
  constructor(profile, view, onAnswer) {
    const { frames, model } = profile;
    this.profile = profile;
    this.frames = frames;
    this.view = view;
    /** @type {{ given?: Stacks, steps: string, stacks?: Stacks }} */
    this.lastFiltered = { steps: "" };

    this.findGiven = memo((/** @type {string} */ side) => {
      if (profile.times) return { paths: model, leaf: profile.leaves, loads: { weight: Float64Array.from(profile.leaves, (leaf) => model.self[leaf]) } };
      if (profile.hasOrder) return stacksOfChart(model);
      const stacks = stacksOfTree(model, profile.loads(side));
      // Hiding nothing merges the paths of a differential that was kept in its order.
      return profile.data.isInTimeOrder ? applyStep(frames, stacks, { action: "hide", key: ";" }) : stacks;
    });
    this.findClipped = memo(clipStacks);
    this.findTracks = memo(this.chooseTracks.bind(this));
    this.findTimed = memo((/** @type {Stacks} */ stacks, /** @type {Track[]} */ tracks, /** @type {number} */ from, /** @type {number} */ to) => ({
      ...stacks,
      loads: { weight: weighRange(tracks, from, to, stacks.leaf.length) },
    }));
    this.findClockChart = memo(layOutOnClock);
    this.findMerged = memo(layOutMerged);
    this.findChart = memo(layOutInOrder);
    this.findBottomUp = memo((/** @type {Tree} */ source, /** @type {boolean} */ isByWeight) =>
      new BottomUp(frames, { source, loads: loadsOf(source, "self"), name: source.name, isByWeight }),
    );
    this.findReversed = memo((/** @type {BottomUp} */ bottomUp, /** @type {string} */ zoom) => bottomUp.layOut(zoom));
    this.findZoom = memo(this.followTags.bind(this));
    this.findCosts = memo((/** @type {Tree} */ tree) => ({
      after: sumByKey(tree, weightsOf(tree), frames.functionOf, frames.functions.length),
      before: tree.sides && sumByKey(tree, tree.sides.before, frames.functionOf, frames.functions.length),
    }));
    this.findCalls = memo(findCalls);
    this.matcher = new Matcher((frame) => (frame === frames.root ? [] : spellFrame(frames.text(frame), frames.raw[frame])), onAnswer);
    this.findMatches = memo(findMatches);
    this.findForwardMatches = memo(findMatches);
    this.findRanked = memo((/** @type {number[]} */ matches, /** @type {Tree} */ { weight }) =>
      this.isChart ? matches : [...matches].sort((a, b) => weight[b] - weight[a] || a - b),
    );
  }

  get units() {
    return this.profile.run(this.view.side).units;
  }

  get isChart() {
    return this.view.mode === "chart";
  }

  get isClockChart() {
    return this.isChart && Boolean(this.profile.times);
  }

  /**
   * @param {string} list as in the view
   * @param {boolean} isChart which has room for one thread, and takes the one that ran longest
   */
  chooseTracks(list, isChart) {
    const { times } = this.profile;
    if (!times) return [];
    const tracks = list ? selectTracks(times.tracks, list) : times.tracks;
    if (!isChart) return tracks;
    const ran = tracks.map((track) => runningTime(track, times.axis, times.period));
    return [tracks[ran.reduce((best, time, at) => (time > ran[best] ? at : best), 0)]];
  }

  /** Those that are counted; none, if the profile has no times. */
  get tracks() {
    return this.findTracks(this.view.thread, this.isChart);
  }

  get isBottomUp() {
    return this.view.direction === "bottom-up" && !this.isChart;
  }

  /** The box of the profile's model that holds the chosen thread, or all of them. */
  get threadBox() {
    return this.view.thread ? this.profile.threads[Number(this.view.thread)] : ROOT;
  }

  /** @returns {number[] | undefined} the part of the timeline to count, if not all */
  get range() {
    const { times } = this.profile;
    if (times) return parseSpan(this.view.range) ?? (this.view.thread || this.isChart ? times.axis : undefined);
    if (this.view.range) return this.view.range.split(",", 2).map(Number);
    const [{ start, weight }, box] = [this.profile.model, this.threadBox];
    return box === ROOT ? undefined : [start[box], start[box] + weight[box]];
  }

  /**
   * @param {string} text as in the view
   * @returns {Stacks} what those steps leave of the side. Each stack keeps its number.
   */
  filter(text) {
    const { view, lastFiltered: last } = this;
    const given = this.findGiven(view.side);
    const steps = parseSteps(text);
    const done = parseSteps(last.steps).length;
    const resumes = last.stacks && last.given === given && formatSteps(steps.slice(0, done)) === last.steps;
    const start = (resumes && last.stacks) || given;
    const stacks = steps.slice(resumes ? done : 0).reduce((so, step) => applyStep(this.frames, so, step), start);
    this.lastFiltered = { given, steps: formatSteps(steps), stacks };
    return stacks;
  }

  /** @param {Stacks} stacks from filter() */
  clip(stacks) {
    const { range } = this;
    if (range && this.profile.times) return this.findTimed(stacks, this.tracks, range[0], range[1]);
    return range ? this.findClipped(stacks, range[0], range[1]) : stacks;
  }

  /** What the side, the steps and the range leave. */
  get stacks() {
    return this.clip(this.filter(this.view.steps));
  }

  /** @returns {Tree} those stacks from their roots, which is the chart if that is shown and its axis is the weight */
  get forward() {
    const { profile, view } = this;
    const isByWeight = view.order === "weight" && !this.isChart && !this.isBottomUp;
    const isAsGiven = !view.steps && !this.range && view.side === "change";
    if (isAsGiven && !isByWeight && this.isChart === profile.data.isInTimeOrder) return profile.model;
    return this.isChart && !profile.times ? this.findChart(this.frames, this.stacks) : this.findMerged(this.frames, this.stacks, isByWeight);
  }

  /** @returns {Tree} what is drawn */
  get tree() {
    const { forward, view, range } = this;
    if (range && this.isClockChart) return this.findClockChart(this.profile, this.filter(view.steps), this.tracks[0], range[0], range[1]);
    if (!this.isBottomUp) return forward;
    const bottomUp = this.findBottomUp(forward, view.order === "weight");
    return this.findReversed(bottomUp, bottomUp.isPartial ? view.zoom : "");
  }

  /** The weight that is 100%. */
  get total() {
    return weightsOf(this.forward).total[ROOT];
  }

  get zoom() {
    const { tree, view } = this;
    if (!this.isChart) return this.findZoom(tree, view.zoom);
    return !this.isClockChart && /^\d+$/.test(view.zoom) && tree.weight[Number(view.zoom)] ? Number(view.zoom) : ROOT;
  }

  /**
   * @param {Tree} tree
   * @param {string} tags
   * @returns {number} the box at the end of that path, or of as much as there is of it
   */
  followTags(tree, tags) {
    let box = ROOT;
    for (let at = 0; at < tags.length; at += TAG_LENGTH) {
      const tag = tags.slice(at, at + TAG_LENGTH);
      const next = calleesOf(tree, box).find((callee) => this.frames.hasTag(tree.name[callee], tag));
      if (next === undefined) break;
      box = next;
    }
    return box;
  }

  /**
   * @param {number} box
   * @returns {string} the view's zoom for it
   */
  zoomFor(box) {
    const { tree } = this;
    if (this.isChart) return box === ROOT ? "" : `${box}`;
    return pathTo(tree, box).map((step) => this.frames.tag(tree.name[step])).join("");
  }

  /**
   * @param {string} steps
   * @returns {string} the view's zoom for the same place, after those steps instead of its own
   */
  zoomAfter(steps) {
    if (this.zoom === ROOT) return "";
    const { frames, tree, zoom, isBottomUp, stacks } = this;
    const fresh = this.clip(this.filter(steps));
    if (this.isChart) return `${followChartZoom({ frames, tree, zoom }, layOutInOrder(frames, fresh)) || ""}`;
    return followZoom({ frames, tree, zoom, isBottomUp, stacks }, fresh).map((frame) => frames.tag(frame)).join("");
  }

  /** For each function. */
  get costs() {
    return this.findCosts(this.forward);
  }

  /** @returns {number | undefined} */
  get chosen() {
    return this.frames.functionByKey.get(this.view.function);
  }

  /** @returns {number | undefined} the row of the selected function's widest box within the zoom */
  get chosenRow() {
    const { chosen, zoom, frames, tree: { name, depth, end, weight } } = this;
    let [row, widest] = [-1, 0];
    for (let box = zoom; chosen !== undefined && box < end[zoom]; box++) {
      if (weight[box] > widest && frames.functionOf[name[box]] === chosen) [row, widest] = [depth[box], weight[box]];
    }
    return row < 0 ? undefined : row;
  }

  /** @param {number} chosen */
  callsOf(chosen) {
    return this.findCalls(this.frames, this.forward, chosen);
  }

  get search() {
    const { view } = this;
    return this.matcher.match({ text: view.search, isRegex: view.syntax === "regex", ignoresCase: view.case === "ignore" }, this.frames.raw.length);
  }

  /** The matches in the drawn tree that lie on no other. */
  get matches() {
    return this.findMatches(this.tree, this.search);
  }

  /** In the order of stepping: heaviest first, or by time in a chart. */
  get rankedMatches() {
    return this.findRanked(this.matches, this.tree);
  }

  /**
   * @param {Float64Array} totals of the forward tree's boxes
   * @returns {number} the share of the stacks that have a match
   */
  matchedShare(totals) {
    const matches = this.isBottomUp || this.isClockChart ? this.findForwardMatches(this.forward, this.search) : this.matches;
    return matches.reduce((sum, box) => sum + totals[box], 0) / (totals[ROOT] || 1);
  }
}

/**
 * @param {Tree} tree
 * @param {import("../viewer/matcher.js").Answer | undefined} answer
 */
function findMatches(tree, answer) {
  return answer ? new Search(tree, answer).outermost(ROOT) : [];
}
