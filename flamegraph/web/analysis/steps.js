/* The filters, which do exactly what pfocus and precurse do. */
import { ROOT } from "../viewer/model.js";
import { splitFrame } from "./frames.js";
import { PathSet, moveStacks } from "./stacks.js";

/** @typedef {import("./frames.js").Frames} Frames */
/** @typedef {import("./stacks.js").Stacks} Stacks */

/**
 * The action is an option of pfocus, or "recursion" or "cycles", which have no key.
 * @typedef {{ action: string, key: string }} Step
 */

/* Browsers refuse a pattern of 32,768 characters, so a longer name is told by its ends. */
const LITERAL_MAX = 8000;

/** What the page calls each action. */
export const STEP_WORDS = new Map([
  ["from", "Focus on"],
  ["hide", "Hide"],
  ["drop", "Drop"],
  ["recursion", "Merge recursion"],
  ["cycles", "Merge cycles"],
]);

/**
 * @param {string} text as in the URL: "ACTION:KEY" for each, between semicolons, which no name holds
 * @returns {Step[]}
 */
export function parseSteps(text) {
  const steps = text.split(";").map((step) => ({ action: step.split(":", 1)[0], key: step.slice(step.indexOf(":") + 1) }));
  return steps.filter(({ action }) => STEP_WORDS.has(action));
}

/** @param {Step[]} steps */
export function formatSteps(steps) {
  return steps.map(({ action, key }) => `${action}:${key}`).join(";");
}

/**
 * @param {string} key of a function
 * @returns {string} a pattern for its frames, which means the same to JavaScript as to pfocus
 */
export function patternFor(key) {
  // What cannot be typed stands for whatever bytes it was.
  const quote = (/** @type {string} */ text) => text.replace(/[\\^$.*+?()[{|]/g, "\\$&").replace(/[^ -~]*[\p{Cc}\ufffd][^ -~]*/gu, "[^ -~]+");
  const ends = () => [[...key].slice(0, LITERAL_MAX / 2), [...key].slice(-LITERAL_MAX / 2)].map((end) => quote(end.join("")));
  const literal = key.length > 2 * LITERAL_MAX ? ends().join(".*") : quote(key);
  const parts = splitFrame(key);
  return `^${literal}${parts.name !== parts.key && !parts.mark ? "(_\\[[ijkw01]])?" : ""}$`;
}

/**
 * @param {Frames} frames
 * @param {string} key
 * @returns {boolean[]} for each frame, as lib/names/pattern.c has it
 */
function matchFrames(frames, key) {
  const regex = new RegExp(patternFor(key));
  return frames.raw.map((raw) => {
    const { placeless, name } = splitFrame(raw);
    return regex.test(raw) || regex.test(placeless) || regex.test(name);
  });
}

/**
 * @param {Stacks} stacks
 * @param {(paths: PathSet, under: number, frame: number, node: number) => number} place
 *   gives a node's new place, from its parent's
 */
function remapPaths(stacks, place) {
  const { parent, name } = stacks.paths;
  const [paths, nodeMap] = [new PathSet(parent.length), new Uint32Array(parent.length)];
  for (let node = 1; node < parent.length; node++) nodeMap[node] = place(paths, nodeMap[parent[node]], name[node], node);
  return { paths, nodeMap };
}

/** @type {(frames: Frames, stacks: Stacks, key: string) => Stacks} */
function startFrom(frames, stacks, key) {
  const matches = matchFrames(frames, key);
  const marker = frames.find("[estimated]") ?? -1;
  const { parent } = stacks.paths;
  const isEstimated = new Uint8Array(parent.length);
  const moved = remapPaths(stacks, (paths, under, frame, node) => {
    isEstimated[node] = isEstimated[parent[node]] | Number(frame === marker);
    if (under !== ROOT) return paths.child(under, frame);
    return matches[frame] ? paths.child(isEstimated[parent[node]] ? paths.child(ROOT, marker) : ROOT, frame) : ROOT;
  });
  return moveStacks(stacks, moved.paths, moved.nodeMap);
}

/** @type {(frames: Frames, stacks: Stacks, key: string) => Stacks} */
function hideFrames(frames, stacks, key) {
  const matches = matchFrames(frames, key);
  const moved = remapPaths(stacks, (paths, under, frame) => (matches[frame] ? under : paths.child(under, frame)));
  const other = moved.paths.child(ROOT, frames.intern("[other]", frames.root));
  const nodeMap = moved.nodeMap.map((place, node) => (place === ROOT && node !== ROOT ? other : place));
  return moveStacks(stacks, moved.paths, nodeMap);
}

/** @type {(frames: Frames, stacks: Stacks, key: string) => Stacks} */
function dropStacks(frames, stacks, key) {
  const matches = matchFrames(frames, key);
  const { parent, name } = stacks.paths;
  const isDropped = new Uint8Array(parent.length);
  for (let node = 1; node < parent.length; node++) isDropped[node] = isDropped[parent[node]] | Number(matches[name[node]]);
  return { ...stacks, leaf: stacks.leaf.map((node) => (isDropped[node] ? ROOT : node)) };
}

/** Adds frames to paths that have no repeats, and keeps them so. */
class RepeatMerger {
  /**
   * @param {Frames} frames
   * @param {boolean} mergesCycles
   */
  constructor(frames, mergesCycles) {
    this.frames = frames;
    this.mergesCycles = mergesCycles;
    /** @type {Map<string, number>} */
    const numbers = new Map();
    // A function is the same at any line, inlined or not.
    this.sameAs = frames.raw.map((raw, frame) => {
      if (frames.comms.has(frame)) return frame;
      const { key, mark } = splitFrame(raw);
      const text = mark === "_[i]" ? key : key + mark;
      if (!numbers.has(text)) numbers.set(text, frame);
      return frame === frames.root ? frame : Number(numbers.get(text));
    });
    /** @type {boolean[]} For each function, whether it has been met. Until then it needs no search. */
    this.isMet = frames.raw.map(() => false);
  }

  /**
   * The outer frame tells how the function was entered, and the inner one where it went on.
   * @param {number} outer
   * @param {number} inner
   */
  mergeFrames(outer, inner) {
    if (outer === inner) return inner;
    const { raw } = this.frames;
    const { key, placeless } = splitFrame(raw[inner]);
    const merged = key + splitFrame(raw[outer]).mark + raw[inner].slice(placeless.length);
    if (merged === raw[outer]) return outer;
    const frame = this.frames.intern(merged, outer);
    this.sameAs[frame] = this.sameAs[inner];
    return frame;
  }

  /**
   * @param {PathSet} paths
   * @param {number} under
   * @param {number} frame
   * @returns {number} the length of the shortest run that would end the path twice over, or 0
   */
  findRepeat({ parent, name }, under, frame) {
    const { sameAs } = this;
    for (let [earlier, length] = [under, 1]; earlier !== ROOT; earlier = parent[earlier], length++) {
      if (sameAs[name[earlier]] === sameAs[frame]) {
        let [outer, inner] = [parent[earlier], under];
        for (; inner !== earlier && outer !== ROOT && sameAs[name[outer]] === sameAs[name[inner]]; inner = parent[inner]) {
          outer = parent[outer];
        }
        if (inner === earlier) return length;
        if (outer === ROOT) break;
      }
      if (!this.mergesCycles) break;
    }
    return 0;
  }

  /** @type {(paths: PathSet, under: number, frame: number) => number} */
  place(paths, under, frame) {
    if (this.frames.comms.has(frame)) return paths.child(under, frame);
    const length = this.isMet[this.sameAs[frame]] ? this.findRepeat(paths, under, frame) : 0;
    this.isMet[this.sameAs[frame]] = true;
    if (!length) return paths.child(under, frame);
    const both = [frame];
    let node = under;
    for (; both.length < 2 * length; node = paths.parent[node]) both.push(paths.name[node]);
    for (let at = length - 1; at >= 0; at--) node = paths.child(node, this.mergeFrames(both[at + length], both[at]));
    return node;
  }
}

/**
 * @param {Frames} frames
 * @param {Stacks} stacks
 * @param {Step} step
 * @returns {Stacks}
 */
export function applyStep(frames, stacks, { action, key }) {
  if (action === "from") return startFrom(frames, stacks, key);
  if (action === "hide") return hideFrames(frames, stacks, key);
  if (action === "drop") return dropStacks(frames, stacks, key);
  const merger = new RepeatMerger(frames, action === "cycles");
  const { paths, nodeMap } = remapPaths(stacks, merger.place.bind(merger));
  return moveStacks(stacks, paths, nodeMap);
}
