/* What a flame graph shows, whether on a canvas or in a saved file. */
import { changeColor } from "../viewer/change.js";
import { fitToWidth } from "../viewer/dom.js";
import { fitLabel } from "../viewer/label.js";
import { callersOf } from "../viewer/model.js";

/**
 * A box's row is its depth.
 * @typedef {object} Picture
 * @property {import("./profile.js").Profile} profile
 * @property {import("./tree.js").Tree} tree
 * @property {number} zoom the box that fills the width
 * @property {number} firstRow
 * @property {boolean} isIcicle
 * @property {boolean} [samplesThinBoxes] whether a pixel shows the box at its middle, in place of grey. Most of a chart is such.
 * @property {Uint8Array} [marks] a MARK for each frame; if there are any, the other frames fade
 */

/**
 * Places are in pixels from the left. A run is of neighbours that are too thin to draw.
 * @typedef {object} Painter
 * @property {(box: number, x: number, width: number) => void} box
 * @property {(row: number, x: number, width: number, mark: number) => void} run
 */

export const MARK_MATCH = 1;
export const MARK_CHOSEN = 2;
export const ROW_HEIGHT = 18;
export const LABEL_INSET = 4;
export const LABEL_BASELINE = 13;
export const LABEL_SIZE = 12;
export const LABEL_FONTS = '-apple-system, "Segoe UI", Roboto, "Noto Sans", "Liberation Sans", Helvetica, Arial, sans-serif';

/* In pixels. */
const THIN_BOX = 1;
const RUN_GAP = 0.3;
const RUN_WIDTH_MIN = 0.4;
const LABELLED_WIDTH_MIN = 22;
const NARROW_COLUMN = 5.5;

/**
 * @param {import("./tree.js").Tree} tree
 * @param {number} zoom
 * @param {number} width
 * @returns {number} from the zoomed box up to the last row with anything to see
 */
export function countVisibleRows({ depth, end, start, weight }, zoom, width) {
  const pixel = weight[zoom] / width;
  /** @type {{ start: number, end: number }[]} */
  const runs = [];
  let deepest = depth[zoom];
  for (let box = zoom + 1; box < end[zoom]; box++) {
    if (depth[box] <= deepest || !weight[box]) continue;
    const run = (runs[depth[box] - depth[zoom] - 1] ??= { start: 0, end: -Infinity });
    if (start[box] - run.end > RUN_GAP * pixel) run.start = start[box];
    run.end = start[box] + weight[box];
    if (run.end - run.start >= RUN_WIDTH_MIN * pixel) deepest = depth[box];
  }
  return deepest - depth[zoom] + 1;
}

/** Joins thin boxes, row by row. */
class RunJoiner {
  /**
   * @param {Painter} painter
   * @param {number} firstRow
   * @param {number} endRow
   * @param {number} mark
   */
  constructor(painter, firstRow, endRow, mark) {
    this.painter = painter;
    this.firstRow = firstRow;
    this.mark = mark;
    this.starts = new Float64Array(endRow - firstRow);
    this.ends = new Float64Array(endRow - firstRow).fill(-Infinity);
  }

  /**
   * @param {number} row
   * @param {number} x
   * @param {number} width
   */
  add(row, x, width) {
    const at = row - this.firstRow;
    // However thin, a marked frame gets a whole pixel, which takes in its neighbours.
    if (x - this.ends[at] > (this.mark ? THIN_BOX : RUN_GAP)) {
      this.flush(at);
      this.starts[at] = x;
    }
    this.ends[at] = x + width;
  }

  /** @param {number} at */
  flush(at) {
    const width = this.ends[at] - this.starts[at];
    if (width >= (this.mark ? 0 : RUN_WIDTH_MIN)) this.painter.run(at + this.firstRow, this.starts[at], Math.max(width, THIN_BOX), this.mark);
  }

  finish() {
    this.starts.forEach((_, at) => this.flush(at));
  }
}

/**
 * Paints some rows, in one pass that keeps nothing for each box.
 * @param {Pick<Picture, "tree" | "zoom" | "marks" | "samplesThinBoxes">} picture
 * @param {{ width: number, firstRow: number, endRow: number }} area
 * @param {Painter} painter
 */
export function paintRows({ tree, zoom, marks, samplesThinBoxes }, { width, firstRow, endRow }, painter) {
  const { depth, end, start, weight, name } = tree;
  if (!weight[zoom] || endRow <= firstRow) return;
  const [scale, left] = [width / weight[zoom], start[zoom]];
  const joiners = [0, MARK_MATCH, MARK_CHOSEN].map((mark) => new RunJoiner(painter, firstRow, endRow, mark));
  for (const box of callersOf(tree, zoom).slice(firstRow, endRow)) painter.box(box, 0, width);
  for (let box = zoom; box < end[zoom]; box++) {
    if (depth[box] >= endRow) box = end[box] - 1;
    if (depth[box] >= endRow || depth[box] < firstRow || !weight[box]) continue;
    const x = (start[box] - left) * scale;
    const across = weight[box] * scale;
    const mark = marks ? marks[name[box]] : 0;
    if (across >= THIN_BOX) painter.box(box, x, across);
    else if (mark || !samplesThinBoxes) joiners[mark].add(depth[box], x, across);
    else if (Math.round(x) !== Math.round(x + across)) painter.box(box, Math.round(x), THIN_BOX);
  }
  for (const joiner of joiners) joiner.finish();
}

/**
 * @param {Pick<Picture, "profile" | "tree">} picture
 * @param {number} box
 */
export function changeAt({ profile, tree: { sides } }, box) {
  return sides && profile.judge(sides.before.total[box], sides.after.total[box]);
}

/**
 * @param {Picture} picture
 * @param {number} box
 * @returns {{ fill: string, isFaded: boolean, isChosen: boolean, isRemoved: boolean, outline: string }}
 */
export function lookOf(picture, box) {
  const { profile, tree, zoom, marks } = picture;
  const mark = marks?.[tree.name[box]];
  const change = changeAt(picture, box);
  const own = change ? changeColor(change) : profile.frames.color(tree.name[box]);
  return {
    fill: mark === MARK_MATCH ? profile.data.searchColor : own,
    isFaded: mark === 0 || (!mark && tree.depth[box] < tree.depth[zoom]),
    isChosen: mark === MARK_CHOSEN,
    isRemoved: change?.mark === "removed",
    outline: change?.mark !== "new" ? "" : change.verdict === "noise" ? "#8c8c8c" : "#4a1500",
  };
}

/**
 * @param {import("./frames.js").Frames} frames
 * @param {number} frame
 * @param {number} width
 * @param {(text: string) => number} measure
 */
export function fitFrame(frames, frame, width, measure) {
  const [text, brief] = [frames.text(frame), frames.brief(frame)];
  return fitToWidth((columns) => fitLabel(text, brief, columns), width, NARROW_COLUMN, measure);
}

/**
 * @param {Picture} picture
 * @param {number} box
 * @param {number} width of the box
 * @param {(text: string) => number} measure
 */
export function labelOf(picture, box, width, measure) {
  return width < LABELLED_WIDTH_MIN ? "" : fitFrame(picture.profile.frames, picture.tree.name[box], width - LABEL_INSET - 2, measure);
}

/**
 * @param {Picture} picture
 * @param {number} row
 * @param {number} share of the width, from the left
 * @returns {number | undefined}
 */
export function boxAt({ tree, zoom }, row, share) {
  const { parent, depth, end, start, weight } = tree;
  if (share < 0 || share >= 1 || !weight[zoom]) return undefined;
  const place = start[zoom] + share * weight[zoom];
  let box = zoom;
  while (depth[box] > row) box = parent[box];
  while (depth[box] < row) {
    let callee = box + 1;
    while (callee < end[box] && start[callee] + weight[callee] <= place) callee = end[callee];
    if (callee >= end[box] || start[callee] > place) return undefined;
    box = callee;
  }
  return box;
}

/**
 * @param {Picture} picture
 * @param {number} box
 * @param {1 | -1} step
 * @param {number} width
 * @returns {number | undefined} the next box in its row that is wide enough to be drawn
 */
export function boxBeside({ tree: { depth, end, weight }, zoom }, box, step, width) {
  for (let other = box + step; other > zoom && other < end[zoom]; other += step) {
    if (depth[other] === depth[box] && weight[other] * width >= THIN_BOX * weight[zoom]) return other;
  }
  return undefined;
}
