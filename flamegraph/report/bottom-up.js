/*
 * Merges stacks from their leaves. Few stacks share more than their first callers, so the whole
 * tree has about as many boxes as the folded text has frames. Where that is too many, it is built
 * only as finely as the view can show.
 */
import { TAG_LENGTH } from "./frames.js";
import { TreeBuilder, compareFrames, listLoaded, loadsOf } from "./tree.js";

/**
 * Stacks that have the same frames so far: a range of the items, which are boxes of the source.
 * @typedef {object} Bundle
 * @property {number} frame
 * @property {number} from
 * @property {number} to
 * @property {number} weight
 * @property {number} rank what to order by weight: in a view of a change, the weight after
 * @property {number} depth
 * @property {number} least lighter bundles are not followed further
 * @property {boolean} leadsToZoom
 */

/**
 * @typedef {object} Reversal
 * @property {import("./tree.js").Tree} source
 * @property {import("./tree.js").Loads} loads for each of its boxes, the stacks to start there
 * @property {Uint32Array} name for each of its boxes, the frame to show
 * @property {boolean} isByWeight
 * @property {string} zoom as in the URL
 */

const WHOLE_BOXES_MAX = 600000;
/* Of the whole, and of the zoomed box. */
const FINEST_SHARE = 1 / 3000;

/**
 * @param {import("./tree.js").Tree} source
 * @param {Float64Array} weight
 * @returns {number} the frames of all the stacks
 */
function countFrames({ depth }, weight) {
  let count = 0;
  for (let box = 1; box < depth.length; box++) if (weight[box]) count += depth[box];
  return count;
}

/** @param {import("./tree.js").Tree} source */
export function isReversedInPart(source) {
  return countFrames(source, loadsOf(source, "self").weight) > WHOLE_BOXES_MAX;
}

/** The stacks, each with a cursor that walks from its leaf to the root. */
class Walkers {
  /**
   * @param {import("./frames.js").Frames} frames
   * @param {Reversal} reversal
   */
  constructor(frames, { source, loads, name }) {
    this.parent = source.parent;
    this.name = name;
    this.weight = loads.weight;
    this.rank = loads.after ?? loads.weight;
    this.items = listLoaded(loads.weight);
    this.cursors = this.items.slice();
    this.spareItems = this.items.slice();
    this.spareCursors = this.items.slice();
    /** @type {(Bundle | undefined)[]} */
    this.bundleOf = new Array(frames.raw.length).fill(undefined);
  }

  /**
   * Sorts a bundle by the frames at its cursors, and moves those on. Stacks that have ended get the root's.
   * @param {Bundle} whole
   * @returns {Bundle[]}
   */
  split({ from, to, depth, least }) {
    const { parent, name, items, cursors, spareItems, spareCursors, bundleOf } = this;
    const parts = [];
    for (let at = from; at < to; at++) {
      const frame = name[cursors[at]];
      let part = bundleOf[frame];
      if (!part) parts.push((part = bundleOf[frame] = { frame, from, to: 0, weight: 0, rank: 0, depth: depth + 1, least, leadsToZoom: false }));
      part.to++;
      part.weight += this.weight[items[at]];
      part.rank += this.rank[items[at]];
    }
    let next = from;
    for (const part of parts) {
      part.from = next;
      next += part.to;
      part.to = part.from;
    }
    for (let at = from; at < to; at++) {
      const place = /** @type {Bundle} */ (bundleOf[name[cursors[at]]]).to++;
      spareItems[place] = items[at];
      spareCursors[place] = parent[cursors[at]];
    }
    for (let at = from; at < to; at++) {
      items[at] = spareItems[at];
      cursors[at] = spareCursors[at];
    }
    for (const part of parts) bundleOf[part.frame] = undefined;
    return parts;
  }
}

/**
 * @param {import("./frames.js").Frames} frames
 * @param {Reversal} reversal
 * @param {Walkers} walkers
 * @param {boolean} isWhole
 * @returns {Bundle[]} depth first. One with the root's frame is self weight of the box before it in depth.
 */
function listBundles(frames, { isByWeight, zoom }, walkers, isWhole) {
  const weight = walkers.items.reduce((sum, item) => sum + walkers.weight[item], 0);
  const share = isWhole ? 0 : FINEST_SHARE;
  const hasEnded = (/** @type {Bundle} */ { frame }) => Number(frame === frames.root);
  /** @type {(a: Bundle, b: Bundle) => number} */
  const compare = (a, b) => hasEnded(a) - hasEnded(b) || (isByWeight && b.rank - a.rank) || compareFrames(frames, a.frame, b.frame);
  /** @type {Bundle[]} */
  const pending = [{ frame: -1, from: 0, to: walkers.items.length, weight, rank: 0, depth: 0, least: weight * share, leadsToZoom: true }];
  const bundles = [];
  for (let bundle; (bundle = pending.pop()); ) {
    bundles.push(bundle);
    if (hasEnded(bundle)) continue;
    if (bundle.weight < bundle.least) {
      bundles.push({ ...bundle, frame: frames.root, depth: bundle.depth + 1 });
      continue;
    }
    const parts = walkers.split(bundle).sort(compare);
    const tag = bundle.leadsToZoom && zoom.slice(TAG_LENGTH * bundle.depth, TAG_LENGTH * (bundle.depth + 1));
    const next = tag && parts.find((part) => frames.tag(part.frame) === tag);
    if (next) {
      next.leadsToZoom = true;
      if (TAG_LENGTH * next.depth === zoom.length) next.least = next.weight * share;
      else next.weight = Math.max(next.weight, next.least);
    }
    for (let at = parts.length - 1; at >= 0; at--) pending.push(parts[at]);
  }
  return bundles.slice(1);
}

/**
 * @param {import("./frames.js").Frames} frames
 * @param {Reversal} reversal
 * @returns {import("./tree.js").Tree} whose self weights mean nothing
 */
export function layOutBottomUp(frames, reversal) {
  const walkers = new Walkers(frames, reversal);
  const isWhole = countFrames(reversal.source, reversal.loads.weight) <= WHOLE_BOXES_MAX;
  const bundles = listBundles(frames, reversal, walkers, isWhole);
  const builder = new TreeBuilder(frames, reversal.loads, bundles.length);
  let depth = 0;
  for (const bundle of bundles) {
    for (; depth >= bundle.depth; depth--) builder.leave();
    if (bundle.frame === frames.root) {
      for (let at = bundle.from; at < bundle.to; at++) builder.add(walkers.items[at]);
    } else {
      builder.enter(bundle.frame);
      depth++;
    }
  }
  return builder.finish();
}
