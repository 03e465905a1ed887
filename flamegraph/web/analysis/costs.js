/* What functions and lines cost, counted as preport and pannotate count; and who calls whom. */
import { ROOT } from "../viewer/model.js";
import { BottomUp } from "./bottom-up.js";
import { FUNCTION_UNSEEN } from "./frames.js";
import { PathSet, layOutMerged, moveStacks, stacksOfTree } from "./stacks.js";
import { mapLoads, loadsOf, lookUp } from "./tree.js";

/** @typedef {import("./tree.js").Tree} Tree */
/** @typedef {import("./tree.js").Weights} Weights */

/**
 * A stack counts once in a total, however many of its frames have the key.
 * @param {Tree} tree
 * @param {Weights} weights of its boxes
 * @param {number[]} keyOf for each frame; below 0 as for a function
 * @param {number} keyCount
 * @returns {Weights} for each key
 */
export function sumByKey({ name, parent, end }, weights, keyOf, keyCount) {
  const [self, total] = [new Float64Array(keyCount), new Float64Array(keyCount)];
  const countedUpTo = new Uint32Array(keyCount);
  for (let box = 1; box < name.length; box++) {
    const key = keyOf[name[box]];
    if (key >= 0 && box >= countedUpTo[key]) {
      total[key] += weights.total[box];
      countedUpTo[key] = end[box];
    }
    if (!weights.self[box]) continue;
    let owner = box;
    while (keyOf[name[owner]] === FUNCTION_UNSEEN) owner = parent[owner];
    if (keyOf[name[owner]] >= 0) self[keyOf[name[owner]]] += weights.self[box];
  }
  return { self, total };
}

/**
 * @param {Tree} tree
 * @returns {Weights} of its boxes; in a view of a change, those after it
 */
export function weightsOf({ self, weight, sides }) {
  return sides?.after ?? { self, total: weight };
}

/**
 * @param {import("./frames.js").Frames} frames
 * @param {Tree} tree
 * @param {number} chosen a function
 * @returns {{ caller: number, total: number }[]} the functions that call it within a call to it, heaviest
 *   first. Each has the weight of all the stacks in which it is the caller, as in preport --callers.
 */
function findInnerCallers({ functionOf }, tree, chosen) {
  const [{ name, parent, end, weight }, { total }] = [tree, weightsOf(tree)];
  /** @type {Map<number, { caller: number, total: number, countedUpTo: number, isInner: boolean }>} */
  const callers = new Map();
  for (let box = 1, outerEnd = 0; box < name.length; box++) {
    if (functionOf[name[box]] !== chosen || !weight[box]) continue;
    let under = parent[box];
    while (functionOf[name[under]] === FUNCTION_UNSEEN) under = parent[under];
    const caller = functionOf[name[under]];
    const found = callers.get(caller) ?? { caller, total: 0, countedUpTo: 0, isInner: false };
    callers.set(caller, found);
    found.isInner ||= box < outerEnd;
    outerEnd = Math.max(outerEnd, end[box]);
    if (box < found.countedUpTo) continue;
    found.total += total[box];
    found.countedUpTo = end[box];
  }
  return [...callers.values()].filter(({ caller, isInner }) => isInner && caller >= 0).sort((a, b) => b.total - a.total);
}

/**
 * Where a function recurses, its outermost call counts, so both trees weigh its total.
 * @param {import("./frames.js").Frames} frames
 * @param {Tree} tree
 * @param {number} chosen a function
 * @returns {{ callers: Tree, callees: Tree, innerCallers: ReturnType<typeof findInnerCallers> }} in each tree, the root's only callee is the function
 */
export function findCalls(frames, tree, chosen) {
  const { parent, end } = tree;
  const plain = frames.raw.slice().map((_, frame) => frames.plain(frame));
  const name = lookUp(tree.name, plain);
  const [paths, nodeMap] = [new PathSet(), new Uint32Array(name.length)];
  /** @type {number[]} */
  const calls = [];
  for (let box = 1; box < name.length; box++) {
    if (frames.functionOf[name[box]] !== chosen) continue;
    calls.push(box);
    for (let inner = box; inner < end[box]; inner++) nodeMap[inner] = paths.child(inner === box ? ROOT : nodeMap[parent[inner]], name[inner]);
    box = end[box] - 1;
  }
  const loads = mapLoads(loadsOf(tree, "total"), (column) => {
    const kept = new Float64Array(name.length);
    for (const box of calls) kept[box] = column[box];
    return kept;
  });
  return {
    callers: new BottomUp(frames, { source: tree, loads, name, isByWeight: true }).layOut(""),
    callees: layOutMerged(frames, moveStacks(stacksOfTree(tree, loadsOf(tree, "self")), paths, nodeMap), true),
    innerCallers: findInnerCallers(frames, tree, chosen),
  };
}
