import { decodeLines } from "./zlib-base64.js";

/**
 * The boxes of a graph, numbered depth first. The arrays are indexed by box. Weights are doubles,
 * which is exact up to 2^53.
 * @typedef {object} Model
 * @property {string[]} names as in folded stacks; the root's index is one past the last
 * @property {Uint32Array} name
 * @property {Uint32Array} depth
 * @property {Uint32Array} parent
 * @property {Uint32Array} end one past the last box that lies on this one
 * @property {Float64Array} start the weight to its left
 * @property {Float64Array} weight its width; in a differential, that of the removed paths on it too
 * @property {Float64Array} self the part of that with nothing on it
 * @property {{ before: Column, after: Column }} [sides] a differential's first and second column
 * @property {number} [origin] in a chart on the clock, whose weights are ns, the time at its left edge
 */

/** @typedef {{ self: Float64Array, total: Float64Array }} Column */

export const ROOT = 0;

const PACKED_VERSION = 1;
const PACKED_DIFFERENTIAL = 1;
const PACKED_FRACTIONS = 8;
const WEIGHT_ONE = 1e18;

export class Cursor {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.at = 0;
  }

  number() {
    for (let value = 0, scale = 1; this.at < this.bytes.length; scale *= 128) {
      const byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
    throw new Error("the embedded profile ends too soon");
  }

  section() {
    const length = this.number();
    this.at += length;
    return new Cursor(this.bytes.subarray(this.at - length, this.at));
  }
}

/**
 * @param {string[]} names
 * @param {number} count
 * @returns {Model}
 */
function allocateModel(names, count) {
  return {
    names,
    name: new Uint32Array(count).fill(names.length),
    depth: new Uint32Array(count),
    parent: new Uint32Array(count),
    end: new Uint32Array(count),
    start: new Float64Array(count),
    weight: new Float64Array(count),
    self: new Float64Array(count),
  };
}

/** @param {Model} model whose boxes have their own weights */
function sumSubtrees({ parent, end, weight, self }) {
  for (let box = parent.length - 1; box >= ROOT; box--) {
    weight[box] += self[box];
    end[box] = Math.max(end[box], box + 1);
    if (box === ROOT) break;
    weight[parent[box]] += weight[box];
    end[parent[box]] = Math.max(end[parent[box]], end[box]);
  }
}

/**
 * @param {Model} model
 * @param {Uint32Array} leaves for each stack, the box in which it ends
 * @param {Float64Array} weights for each stack
 * @returns {Column}
 */
function weighColumn({ parent }, leaves, weights) {
  const self = new Float64Array(parent.length);
  leaves.forEach((leaf, stack) => (self[leaf] += weights[stack]));
  const total = self.slice();
  for (let box = parent.length - 1; box > ROOT; box--) total[parent[box]] += total[box];
  return { self, total };
}

/**
 * @param {Model} model
 * @param {Uint32Array} leaves for each stack, the box in which it ends
 * @param {Float64Array} widths for each stack
 */
function placeStacks(model, leaves, widths) {
  for (let [stack, nextBox, reached] = [0, 1, 0]; stack < leaves.length; stack++) {
    while (nextBox <= leaves[stack]) model.start[nextBox++] = reached;
    model.self[leaves[stack]] += widths[stack];
    reached += widths[stack];
  }
  sumSubtrees(model);
}

/**
 * Reads the packed profile that docs/internals/file-formats.md defines.
 * @param {Uint8Array} bytes
 * @returns {{ model: Model, leaves: Uint32Array, times: Cursor | undefined }} with the box in which each stack ends
 */
export function readPacked(bytes) {
  const head = new Cursor(bytes);
  if (head.number() !== PACKED_VERSION) throw new Error("the embedded profile is of a later version");
  const flags = head.number();
  const stackCount = head.number();
  const frameCount = head.number();
  const [, names, steps, frames, weights, weightsBefore] = Array.from({ length: 6 }, () => head.section());
  const model = allocateModel(decodeLines(names.bytes), frameCount + 1);
  const leaves = new Uint32Array(stackCount);
  const readWeights = (/** @type {Cursor} */ section) =>
    new Float64Array(stackCount).map(() => section.number() + (flags & PACKED_FRACTIONS ? section.number() / WEIGHT_ONE : 0));
  let [leaf, nextBox, nextName] = [ROOT, 1, 0];

  for (let stack = 0; stack < stackCount; stack++) {
    for (let drop = steps.number(); drop > 0; drop--) leaf = model.parent[leaf];
    for (let add = steps.number(); add > 0; add--) {
      const place = frames.number();
      model.name[nextBox] = place ? place - 1 : nextName++;
      model.depth[nextBox] = model.depth[leaf] + 1;
      model.parent[nextBox] = leaf;
      leaf = nextBox++;
    }
    leaves[stack] = leaf;
  }

  let widths = readWeights(weights);
  if (flags & PACKED_DIFFERENTIAL) {
    const before = readWeights(weightsBefore);
    const sides = { before: weighColumn(model, leaves, before), after: weighColumn(model, leaves, widths) };
    // A path that is gone keeps the width it had, as in flamegraph/model/sides.c.
    widths = widths.map((after, stack) => (sides.after.total[leaves[stack]] ? after : before[stack]));
    model.sides = sides;
  }
  placeStacks(model, leaves, widths);
  return { model, leaves, times: head.at < bytes.length ? head.section() : undefined };
}

/**
 * @param {Model} model
 * @param {number} box
 * @returns {number[]} the boxes under it, from the root up
 */
export function callersOf(model, box) {
  const callers = [];
  for (let at = box; at !== ROOT; at = model.parent[at]) callers.push(model.parent[at]);
  return callers.reverse();
}
