/* What a flame graph shows, whether on a canvas or in a saved file. */
import { changeColor } from "../viewer/change.js";
import { fitToWidth } from "../viewer/dom.js";
import { fitLabel } from "../viewer/label.js";
import { callersOf } from "../viewer/model.js";

/**
 * A box's row is its depth.
 * @typedef {object} Picture
 * @property {import("../analysis/profile.js").Profile} profile
 * @property {import("../analysis/tree.js").Tree} tree
 * @property {number} zoom the box that fills the width
 * @property {number} firstRow
 * @property {boolean} isIcicle
 * @property {boolean} [colorsThinBoxes] in place of grey, since most of a chart is such
 * @property {Uint8Array} [marks] a MARK for each frame; if there are any, the other frames fade
 */

/**
 * Places are in pixels from the left. A run is of neighbours that are too thin to draw.
 * @typedef {object} Painter
 * @property {(box: number, x: number, width: number) => void} box
 * @property {(row: number, x: number, width: number, mark: number) => void} run
 */

/** @typedef {{ width: number, firstRow: number, endRow: number }} Area */

/* As a search marks its names. */
export const MARK_MATCH = 1;
export const MARK_CHOSEN = 2;
export const ROW_HEIGHT = 18;
export const LABEL_INSET = 4;
export const LABEL_BASELINE = 13;
export const LABEL_SIZE = 12;
export const LABEL_FONTS = '-apple-system, "Segoe UI", Roboto, "Noto Sans", "Liberation Sans", Helvetica, Arial, sans-serif';

/* In pixels. */
const THIN_BOX = 1;
const LABELLED_WIDTH_MIN = 22;
const NARROW_COLUMN = 5.5;

/**
 * Visits the boxes that cover the middle of a pixel. No other box, and nothing on one, can be seen,
 * so the time follows the size of the picture and not that of the tree.
 * @param {Pick<Picture, "tree" | "zoom">} picture
 * @param {number} width
 * @param {number} endRow
 * @param {(box: number, x: number, width: number) => void} visit
 */
function visitVisible({ tree: { depth, end, start, weight }, zoom }, width, endRow, visit) {
  const [scale, left, last] = [width / weight[zoom], start[zoom], weight[zoom] ? end[zoom] : zoom];
  for (let box = zoom; box < last; ) {
    const x = (start[box] - left) * scale;
    const across = weight[box] * scale;
    if (depth[box] < endRow && Math.round(x) < Math.round(x + across)) visit(box++, x, across);
    else box = end[box];
  }
}

/**
 * @param {import("../analysis/tree.js").Tree} tree
 * @param {number} zoom
 * @param {number} width
 * @returns {number} from the zoomed box up to the last row with anything to see
 */
export function countVisibleRows(tree, zoom, width) {
  let deepest = tree.depth[zoom];
  visitVisible({ tree, zoom }, width, Infinity, (box) => (deepest = Math.max(deepest, tree.depth[box])));
  return deepest - tree.depth[zoom] + 1;
}

/** Joins neighbouring pixels of one mark, or of none, row by row. */
class RunJoiner {
  /**
   * @param {Painter} painter
   * @param {Area} area
   * @param {number} mark
   */
  constructor(painter, { firstRow, endRow }, mark) {
    this.painter = painter;
    this.firstRow = firstRow;
    this.mark = mark;
    this.starts = new Int32Array(endRow - firstRow);
    this.ends = new Int32Array(endRow - firstRow);
  }

  /**
   * @param {number} row
   * @param {number} pixel no further left than the last in that row
   */
  add(row, pixel) {
    const at = row - this.firstRow;
    if (pixel > this.ends[at]) {
      this.flush(at);
      this.starts[at] = pixel;
    }
    this.ends[at] = pixel + 1;
  }

  /** @param {number} at */
  flush(at) {
    if (this.ends[at]) this.painter.run(at + this.firstRow, this.starts[at], this.ends[at] - this.starts[at], this.mark);
  }

  finish() {
    this.starts.forEach((_, at) => this.flush(at));
  }
}

/**
 * However thin, a marked frame gets a pixel.
 * @param {Pick<Picture, "tree" | "zoom">} picture
 * @param {Uint8Array} marks
 * @param {Area} area
 * @param {Painter} painter
 */
function paintThinMarks({ tree: { name, depth, end, start, weight }, zoom }, marks, area, painter) {
  const [scale, left, last] = [area.width / weight[zoom], start[zoom], end[zoom]];
  const { firstRow, endRow } = area;
  const joiners = [MARK_MATCH, MARK_CHOSEN].map((mark) => new RunJoiner(painter, area, mark));
  for (let box = zoom; box < last; box = depth[box] + 1 < endRow ? box + 1 : end[box]) {
    const mark = marks[name[box]];
    if (!mark || depth[box] < firstRow) continue;
    if (weight[box] > 0 && weight[box] * scale < THIN_BOX) joiners[mark - MARK_MATCH].add(depth[box], ((start[box] - left) * scale) | 0);
  }
  for (const joiner of joiners) joiner.finish();
}

/**
 * @param {Pick<Picture, "tree" | "zoom" | "marks" | "colorsThinBoxes">} picture
 * @param {Area} area
 * @param {Painter} painter
 */
export function paintRows(picture, area, painter) {
  const { tree, zoom, marks, colorsThinBoxes } = picture;
  const { width, firstRow, endRow } = area;
  if (!tree.weight[zoom] || endRow <= firstRow) return;
  const dust = new RunJoiner(painter, area, 0);
  for (const box of callersOf(tree, zoom).slice(firstRow, endRow)) painter.box(box, 0, width);
  visitVisible(picture, width, endRow, (box, x, across) => {
    if (tree.depth[box] < firstRow) return;
    if (across >= THIN_BOX) painter.box(box, x, across);
    else if (colorsThinBoxes) painter.box(box, Math.round(x), THIN_BOX);
    else dust.add(tree.depth[box], Math.round(x));
  });
  dust.finish();
  if (marks) paintThinMarks(picture, marks, area, painter);
}

/**
 * @param {Pick<Picture, "profile" | "tree">} picture
 * @param {number} box
 */
function changeAt({ profile, tree: { sides } }, box) {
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
 * @param {import("../analysis/frames.js").Frames} frames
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
