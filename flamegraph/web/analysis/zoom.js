/* Keeps the zoom in place when the filters change. */
import { ROOT } from "../viewer/model.js";
import { pathTo } from "./tree.js";

/** @typedef {import("./analysis.js").Analysis} Analysis */
/** @typedef {import("./stacks.js").Stacks} Stacks */

/**
 * @param {number[]} part
 * @param {number[]} whole
 * @returns {{ found: number, used: number }} how much of the part's start is in the whole, in order, and up to where
 */
function findInOrder(part, whole) {
  let [found, used] = [0, 0];
  whole.forEach((item, at) => {
    if (item === part[found]) [found, used] = [found + 1, at + 1];
  });
  return { found, used };
}

/**
 * Filters keep each stack's number, so the heaviest stack through the zoom shows where it has gone.
 * @param {Pick<Analysis, "frames" | "tree" | "zoom" | "isBottomUp" | "stacks">} analysis
 * @param {Stacks} fresh its stacks after other filters
 * @returns {number[]} the frames on the way to the new zoom
 */
export function followZoom({ frames, tree, zoom, isBottomUp, stacks: old }, fresh) {
  /** @type {(stacks: Stacks, stack: number) => number[]} */
  const framesOf = ({ paths, leaf }, stack) => {
    const path = pathTo(paths, leaf[stack]).map((node) => paths.name[node]);
    return isBottomUp ? path.reverse() : path;
  };
  const zoomed = pathTo(tree, zoom).map((box) => tree.name[box]);
  let [heaviest, most] = [-1, 0];
  old.loads.weight.forEach((weight, stack) => {
    if (weight <= most || fresh.leaf[stack] === ROOT) return;
    const path = framesOf(old, stack);
    if (zoomed.every((frame, at) => frame === path[at])) [heaviest, most] = [stack, weight];
  });
  if (heaviest < 0) return [];

  const path = framesOf(fresh, heaviest);
  // A function's frames differ if they have lines, or are inlined.
  const [was, now] = [zoomed, path].map((list) => list.map((frame) => frames.plain(frame)));
  if (path.length > framesOf(old, heaviest).length) return path.slice(0, findInOrder(was, now).used);
  const kept = now.slice(0, findInOrder(now, was).found);
  return path.slice(0, kept.lastIndexOf(was[was.length - 1]) + 1 || kept.length);
}

/**
 * @param {Pick<Analysis, "frames" | "tree" | "zoom">} analysis which shows a chart
 * @param {import("./tree.js").Tree} chart after other filters
 * @returns {number} the box of the same function that has taken the zoomed one's place, or the root
 */
export function followChartZoom({ frames, tree, zoom }, chart) {
  const middle = tree.start[zoom] + tree.weight[zoom] / 2;
  const misfit = (/** @type {number} */ box) => Math.abs(chart.weight[box] - tree.weight[zoom]);
  let best = ROOT;
  for (let box = 1; box < chart.name.length; box++) {
    const isThere = chart.start[box] <= middle && middle < chart.start[box] + chart.weight[box];
    if (isThere && frames.plain(chart.name[box]) === frames.plain(tree.name[zoom]) && (!best || misfit(box) < misfit(best))) best = box;
  }
  return best;
}
