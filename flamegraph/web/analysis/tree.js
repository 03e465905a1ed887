import { ROOT } from "../viewer/model.js";

/**
 * What each of a list of things weighs. In a view of a change, `weight` is the sum of the two columns.
 * @typedef {{ weight: Float64Array, before?: Float64Array, after?: Float64Array }} Loads
 */

/** @typedef {import("../viewer/model.js").Column} Weights */
/** @typedef {import("../viewer/model.js").Model} Tree */

/**
 * @param {Tree} tree
 * @param {"self" | "total"} which
 * @returns {Loads} for each box
 */
export function loadsOf({ self, weight, sides }, which) {
  if (!sides) return { weight: which === "self" ? self : weight };
  const [before, after] = [sides.before[which], sides.after[which]];
  return { weight: before.map((first, box) => first + after[box]), before, after };
}

/**
 * @param {Loads} loads
 * @param {(column: Float64Array) => Float64Array} change
 * @returns {Loads}
 */
export function mapLoads({ weight, before, after }, change) {
  return { weight: change(weight), before: before && change(before), after: after && change(after) };
}

/**
 * As map() would, but several times as fast.
 * @param {Uint32Array} keys
 * @param {ArrayLike<number>} table
 */
export function lookUp(keys, table) {
  const values = new Uint32Array(keys.length);
  for (let at = 0; at < keys.length; at++) values[at] = table[keys[at]];
  return values;
}

/**
 * @param {Float64Array} weight
 * @returns {Uint32Array} the boxes or stacks that have any
 */
export function listLoaded(weight) {
  const loaded = new Uint32Array(weight.length);
  let count = 0;
  for (let at = 0; at < weight.length; at++) if (weight[at]) loaded[count++] = at;
  return loaded.slice(0, count);
}

/**
 * @param {Uint32Array} parent in which each one's parent comes before it
 * @param {Float64Array} self
 */
export function sumUp(parent, self) {
  const total = self.slice();
  for (let node = self.length - 1; node > ROOT; node--) total[parent[node]] += total[node];
  return total;
}

/** Builds a tree from left to right. It starts in the root. */
export class TreeBuilder {
  /**
   * @param {import("./frames.js").Frames} frames
   * @param {Loads} loads which add() takes from
   * @param {number} capacity no fewer than the boxes to come, besides the root
   */
  constructor(frames, loads, capacity) {
    this.frames = frames;
    this.loads = loads;
    this.name = new Uint32Array(capacity + 1);
    this.parent = new Uint32Array(capacity + 1);
    this.start = new Float64Array(capacity + 1);
    this.selves = mapLoads(loads, () => new Float64Array(capacity + 1));
    this.name[ROOT] = frames.root;
    this.count = 1;
    this.box = ROOT;
    this.reached = 0;
  }

  /** @param {number} frame */
  enter(frame) {
    const box = this.count++;
    this.name[box] = frame;
    this.parent[box] = this.box;
    this.start[box] = this.reached;
    this.box = box;
  }

  leave() {
    this.box = this.parent[this.box];
  }

  /** @param {number} item whose load becomes self weight of the open box */
  add(item) {
    const { loads, selves, box } = this;
    this.reached += loads.weight[item];
    selves.weight[box] += loads.weight[item];
    if (selves.before && loads.before) selves.before[box] += loads.before[item];
    if (selves.after && loads.after) selves.after[box] += loads.after[item];
  }

  /** @returns {Tree} */
  finish() {
    const { count } = this;
    const parent = this.parent.slice(0, count);
    const [depth, end] = [new Uint32Array(count), new Uint32Array(count)];
    for (let box = 1; box < count; box++) depth[box] = depth[parent[box]] + 1;
    for (let box = count - 1; box >= ROOT; box--) {
      end[box] ||= box + 1;
      end[parent[box]] ||= end[box];
    }
    const selves = mapLoads(this.selves, (column) => column.slice(0, count));
    const weigh = (/** @type {Float64Array} */ own) => ({ self: own, total: sumUp(parent, own) });
    const sides = selves.before && selves.after && { before: weigh(selves.before), after: weigh(selves.after) };
    // A path that is gone keeps the width it had, as in the SVG.
    const self = sides ? sides.after.self.map((own, box) => (sides.after.total[box] ? own : sides.before.self[box])) : selves.weight;
    const weight = sumUp(parent, self);
    const start = sides ? packFromLeft(parent, weight) : this.start.slice(0, count);
    return { names: this.frames.raw, name: this.name.slice(0, count), depth, parent, end, start, weight, self, sides };
  }
}

/**
 * @param {Uint32Array} parent
 * @param {Float64Array} weight
 * @returns {Float64Array} the start of each box, with its own weight after its callees
 */
function packFromLeft(parent, weight) {
  const [start, reached] = [new Float64Array(parent.length), new Float64Array(parent.length)];
  for (let box = 1; box < parent.length; box++) {
    start[box] = reached[box] = reached[parent[box]];
    reached[parent[box]] += weight[box];
  }
  return start;
}

/**
 * @param {import("./frames.js").Frames} frames
 * @param {number} a
 * @param {number} b
 */
export function compareFrames({ raw }, a, b) {
  return raw[a] < raw[b] ? -1 : Number(raw[a] > raw[b]);
}

/**
 * @param {{ parent: Uint32Array }} tree
 * @param {number} box
 * @returns {number[]} the boxes from the root's callee up to this one
 */
export function pathTo({ parent }, box) {
  const path = [];
  for (let at = box; at !== ROOT; at = parent[at]) path.push(at);
  return path.reverse();
}

/**
 * @param {Tree} tree
 * @param {number} box
 * @returns {number[]} those that have a width, from the left
 */
export function calleesOf({ end, weight }, box) {
  const callees = [];
  for (let callee = box + 1; callee < end[box]; callee = end[callee]) if (weight[callee]) callees.push(callee);
  return callees;
}
