/* Stacks in a form that filters can change, as lib/profile/profile.h has them, and their ways back to a tree. */
import { ROOT } from "../viewer/model.js";
import { TreeBuilder, compareFrames, listLoaded, lookUp, mapLoads, sumUp } from "./tree.js";

/**
 * @typedef {object} Stacks
 * @property {{ parent: Uint32Array, name: Uint32Array }} paths in which a node's parent comes before it
 * @property {Uint32Array} leaf for each stack, its node; or the root, if it has been dropped
 * @property {import("./tree.js").Loads} loads for each stack
 */

/* Sums of decimal weights differ in their last bits, which must not pass for stacks. */
const LEAST_SHARE = 1e-13;

/** A growing set of paths, in which no two children of a node have the same frame. */
export class PathSet {
  constructor(capacity = 1024) {
    this.count = 1;
    this.parent = this.name = this.slots = new Uint32Array(1);
    this.reserve(2 ** Math.ceil(Math.log2(capacity + 1)));
  }

  /** @param {number} capacity a power of two */
  reserve(capacity) {
    const { parent, name } = this;
    (this.parent = new Uint32Array(capacity)).set(parent);
    (this.name = new Uint32Array(capacity)).set(name);
    this.slots = new Uint32Array(2 * capacity);
    for (let node = 1; node < this.count; node++) this.slots[this.findSlot(parent[node], name[node])] = node;
  }

  /**
   * @param {number} parent
   * @param {number} frame
   */
  findSlot(parent, frame) {
    const { slots } = this;
    const hash = Math.imul(Math.imul(parent, 0x9e3779b1) ^ frame, 0x85ebca6b);
    for (let slot = hash ^ (hash >>> 15); ; slot++) {
      const node = slots[(slot &= slots.length - 1)];
      if (!node || (this.parent[node] === parent && this.name[node] === frame)) return slot;
    }
  }

  /**
   * Finds or adds a node.
   * @param {number} parent
   * @param {number} frame
   */
  child(parent, frame) {
    if (this.count === this.parent.length) this.reserve(2 * this.count);
    const slot = this.findSlot(parent, frame);
    if (this.slots[slot]) return this.slots[slot];
    this.parent[this.count] = parent;
    this.name[this.count] = frame;
    return (this.slots[slot] = this.count++);
  }

  finish() {
    return { parent: this.parent.subarray(0, this.count), name: this.name.subarray(0, this.count) };
  }
}

/**
 * @param {Stacks} stacks
 * @param {PathSet} paths
 * @param {Uint32Array} nodeMap from the old paths into those
 * @returns {Stacks}
 */
export function moveStacks({ leaf, loads }, paths, nodeMap) {
  return { paths: paths.finish(), leaf: lookUp(leaf, nodeMap), loads };
}

/**
 * @param {import("./tree.js").Tree} tree
 * @param {import("./tree.js").Loads} loads for each box
 * @returns {Stacks} those that weigh anything, depth first
 */
export function stacksOfTree(tree, loads) {
  const leaf = listLoaded(loads.weight);
  return { paths: tree, leaf, loads: mapLoads(loads, (column) => new Float64Array(leaf).map((box) => column[box])) };
}

/**
 * A box of a flame chart has its self weight in the gaps between its callees.
 * @param {import("./tree.js").Tree} chart
 * @returns {Stacks} in the chart's order, on paths that are merged
 */
export function stacksOfChart({ parent, name, start, weight }) {
  const [leaf, weights] = [new Uint32Array(2 * name.length), new Float64Array(2 * name.length)];
  const [paths, nodeMap] = [new PathSet(), new Uint32Array(name.length)];
  let [count, reached, open] = [0, 0, ROOT];
  const fillUpTo = (/** @type {number} */ place) => {
    if (place - reached <= LEAST_SHARE * place) return;
    [leaf[count], weights[count]] = [nodeMap[open], place - reached];
    [count, reached] = [count + 1, place];
  };
  const closeUpTo = (/** @type {number} */ box) => {
    for (; open !== box; open = parent[open]) fillUpTo(start[open] + weight[open]);
  };
  for (let box = 1; box < name.length; box++) {
    closeUpTo(parent[box]);
    fillUpTo(start[box]);
    nodeMap[box] = paths.child(nodeMap[open], name[box]);
    open = box;
  }
  closeUpTo(ROOT);
  return { paths: paths.finish(), leaf: leaf.slice(0, count), loads: { weight: weights.slice(0, count) } };
}

/**
 * @param {Stacks} stacks in time order
 * @param {number} from
 * @param {number} to
 * @returns {Stacks} the part of each that lies between those sums of weight
 */
export function clipStacks(stacks, from, to) {
  let reached = 0;
  const weight = stacks.loads.weight.map((whole) => {
    const start = reached;
    reached += whole;
    return start >= from && reached <= to ? whole : Math.max(0, Math.min(reached, to) - Math.max(start, from));
  });
  return { ...stacks, loads: { weight } };
}

/**
 * @param {Stacks} stacks
 * @returns {import("./tree.js").Loads} for each node, the stacks that end there
 */
function gatherAtNodes({ paths, leaf, loads }) {
  return mapLoads(loads, (column) => {
    const sums = new Float64Array(paths.parent.length);
    for (let stack = 0; stack < leaf.length; stack++) sums[leaf[stack]] += column[stack];
    return sums.fill(0, ROOT, ROOT + 1);
  });
}

/**
 * @param {Uint32Array} parent
 * @param {Float64Array} totals
 * @returns {{ first: Uint32Array, nodes: Uint32Array }} those of n that weigh anything, from nodes[first[n]] up to nodes[first[n + 1]]
 */
function listChildren(parent, totals) {
  const first = new Uint32Array(parent.length + 2);
  for (let node = 1; node < parent.length; node++) if (totals[node]) first[parent[node] + 2]++;
  for (let at = 1; at < first.length; at++) first[at] += first[at - 1];
  const nodes = new Uint32Array(first[first.length - 1]);
  for (let node = 1; node < parent.length; node++) if (totals[node]) nodes[first[parent[node] + 1]++] = node;
  return { first, nodes };
}

/**
 * @param {import("./frames.js").Frames} frames
 * @param {Stacks} stacks
 * @param {boolean} isByWeight
 * @returns {import("./tree.js").Tree} with equal stacks merged
 */
export function layOutMerged(frames, stacks, isByWeight) {
  const { parent, name } = stacks.paths;
  const loads = gatherAtNodes(stacks);
  const totals = sumUp(parent, loads.weight);
  const { first, nodes } = listChildren(parent, totals);
  const ranks = loads.after ? sumUp(parent, loads.after) : totals;
  /** @type {(a: number, b: number) => number} */
  const compare = (a, b) => (isByWeight && ranks[b] - ranks[a]) || compareFrames(frames, name[a], name[b]);
  for (let node = 0; node < parent.length; node++) {
    if (first[node + 1] - first[node] > 1) nodes.subarray(first[node], first[node + 1]).sort(compare);
  }

  const builder = new TreeBuilder(frames, loads, nodes.length);
  const next = first.slice();
  for (let node = ROOT; node !== ROOT || next[ROOT] < first[ROOT + 1]; ) {
    if (next[node] < first[node + 1]) {
      node = nodes[next[node]++];
      builder.enter(name[node]);
    } else {
      builder.add(node);
      builder.leave();
      node = parent[node];
    }
  }
  return builder.finish();
}

/**
 * Tells each stack as a change to the one before, as lib/profile/outline.c does.
 * @param {Stacks} stacks
 * @param {(stack: number, drop: number, fresh: number[]) => void} visit gets the nodes to add, leaf first
 * @param {boolean} [keepsGaps] whether to visit the stacks that end at the root
 */
export function walkInOrder({ paths: { parent }, leaf, loads }, visit, keepsGaps) {
  for (let [stack, previous] = [0, ROOT]; stack < leaf.length; stack++) {
    if ((leaf[stack] === ROOT && !keepsGaps) || !loads.weight[stack]) continue;
    const fresh = [];
    let drop = 0;
    // Of two nodes, the one with the higher number cannot be the other's ancestor.
    for (let node = leaf[stack]; node !== previous; ) {
      if (node > previous) {
        fresh.push(node);
        node = parent[node];
      } else {
        previous = parent[previous];
        drop++;
      }
    }
    visit(stack, drop, fresh);
    previous = leaf[stack];
  }
}

/**
 * @param {import("./frames.js").Frames} frames
 * @param {Stacks} stacks
 * @param {boolean} [keepsGaps] where stacks have been dropped
 * @returns {import("./tree.js").Tree} a flame chart, in which only neighbours are merged
 */
export function layOutInOrder(frames, stacks, keepsGaps) {
  let boxCount = 0;
  walkInOrder(stacks, (stack, drop, fresh) => (boxCount += fresh.length), keepsGaps);
  const builder = new TreeBuilder(frames, stacks.loads, boxCount);
  walkInOrder(stacks, (stack, drop, fresh) => {
    for (let i = 0; i < drop; i++) builder.leave();
    for (const node of fresh.reverse()) builder.enter(stacks.paths.name[node]);
    builder.add(stack);
  }, keepsGaps);
  return builder.finish();
}
