/*
 * Merges stacks from their leaves. Few stacks share more than their first callers, so the whole
 * tree has about as many boxes as the folded text has frames. Where that is too many, it is built
 * only as finely as the view can show.
 */
import { TAG_LENGTH } from "./frames.js";
import { TreeBuilder, compareFrames, listLoaded } from "./tree.js";

/**
 * Stacks that have the same frames so far: a range of the items, which are boxes of the source.
 * @typedef {object} Bundle
 * @property {number} frame
 * @property {number} from
 * @property {number} to
 * @property {number} weight
 * @property {number} before 0 unless it is a view of a change
 * @property {number} after what to order by weight, in any view
 * @property {number} depth
 * @property {Bundle[] | undefined} parts in order, once it has been split
 */

/**
 * @typedef {object} Reversal
 * @property {import("./tree.js").Tree} source
 * @property {import("./tree.js").Loads} loads for each of its boxes, the stacks to start there
 * @property {Uint32Array} name for each of its boxes, the frame to show
 * @property {boolean} isByWeight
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
    this.before = loads.before;
    this.after = loads.after ?? loads.weight;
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
  split({ from, to, depth }) {
    const { parent, name, items, cursors, spareItems, spareCursors, bundleOf } = this;
    const parts = [];
    for (let at = from; at < to; at++) {
      const frame = name[cursors[at]];
      let part = bundleOf[frame];
      if (!part) parts.push((part = bundleOf[frame] = { frame, from, to: 0, weight: 0, before: 0, after: 0, depth: depth + 1, parts: undefined }));
      part.to++;
      part.weight += this.weight[items[at]];
      part.after += this.after[items[at]];
      if (this.before) part.before += this.before[items[at]];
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

/** Keeps what it has merged, so that a zoom costs only what it brings into view. */
export class BottomUp {
  /**
   * @param {import("./frames.js").Frames} frames
   * @param {Reversal} reversal
   */
  constructor(frames, reversal) {
    const { source, loads, isByWeight } = reversal;
    this.frames = frames;
    this.walkers = new Walkers(frames, reversal);
    this.isPartial = countFrames(source, loads.weight) > WHOLE_BOXES_MAX;
    const { items } = this.walkers;
    const weight = items.reduce((sum, item) => sum + loads.weight[item], 0);
    /** @type {Bundle} */
    this.all = { frame: -1, from: 0, to: items.length, weight, before: 0, after: 0, depth: 0, parts: undefined };
    const hasEnded = (/** @type {Bundle} */ { frame }) => Number(frame === frames.root);
    /** @type {(a: Bundle, b: Bundle) => number} */
    this.compare = (a, b) => hasEnded(a) - hasEnded(b) || (isByWeight && b.after - a.after) || compareFrames(frames, a.frame, b.frame);
  }

  /** @param {Bundle} bundle */
  partsOf(bundle) {
    return (bundle.parts ??= this.walkers.split(bundle).sort(this.compare));
  }

  /**
   * @param {string} zoom as in the URL
   * @returns {Bundle[]} by depth, from all the stacks to as much of the zoom as there is
   */
  follow(zoom) {
    const { frames } = this;
    const path = [this.all];
    for (let at = 0; at < zoom.length; at += TAG_LENGTH) {
      const tag = zoom.slice(at, at + TAG_LENGTH);
      const next = this.partsOf(path[path.length - 1]).find(({ frame }) => frame !== frames.root && frames.hasTag(frame, tag));
      if (!next) break;
      path.push(next);
    }
    return path;
  }

  /**
   * @param {Bundle[]} path to the zoom
   * @returns {{ bundles: Bundle[], isFollowed: boolean[] }} depth first, and whether each one's parts come after it
   */
  list(path) {
    const zoomed = path[path.length - 1];
    const share = this.isPartial ? FINEST_SHARE : 0;
    const pending = this.partsOf(this.all).slice().reverse();
    const [bundles, isFollowed] = [/** @type {Bundle[]} */ ([]), /** @type {boolean[]} */ ([])];
    for (let bundle; (bundle = pending.pop()); ) {
      const whole = bundle.from >= zoomed.from && bundle.to <= zoomed.to ? zoomed : this.all;
      const follows = bundle.frame !== this.frames.root && (bundle.weight >= whole.weight * share || path[bundle.depth] === bundle);
      bundles.push(bundle);
      isFollowed.push(follows);
      if (!follows) continue;
      const parts = this.partsOf(bundle);
      for (let at = parts.length - 1; at >= 0; at--) pending.push(parts[at]);
    }
    return { bundles, isFollowed };
  }

  /**
   * @param {string} zoom as in the URL
   * @returns {import("./tree.js").Tree} whose self weights mean nothing
   */
  layOut(zoom) {
    const { frames, walkers } = this;
    const { bundles, isFollowed } = this.list(this.follow(zoom));
    const column = (/** @type {"weight" | "before" | "after"} */ which) => new Float64Array(bundles.map((bundle) => bundle[which]));
    const loads = { weight: column("weight"), before: walkers.before && column("before"), after: walkers.before && column("after") };
    const builder = new TreeBuilder(frames, loads, bundles.length);
    let open = 0;
    bundles.forEach(({ frame, depth }, place) => {
      for (; open >= depth; open--) builder.leave();
      // Stacks that have ended are self weight of the open box.
      if (frame !== frames.root) {
        builder.enter(frame);
        open++;
      }
      if (!isFollowed[place]) builder.add(place);
    });
    return builder.finish();
  }
}
