/* The view as files: folded stacks, and an SVG that holds them as pflame's own do. */
import { setAttributes, svgElement } from "../viewer/dom.js";
import { countRows, findCuts, summariseRows } from "../viewer/layout.js";
import { make } from "../widgets/elements.js";
import { describeBox } from "./figures.js";
import { packStacks } from "../analysis/pack.js";
import { LABEL_BASELINE, LABEL_FONTS, LABEL_INSET, LABEL_SIZE, ROW_HEIGHT, labelOf, lookOf, paintRows } from "../widgets/picture.js";
import { reportFileName } from "../analysis/pipeline.js";
import { layOutInOrder, stacksOfChart, stacksOfTree } from "../analysis/stacks.js";
import { pathTo, loadsOf } from "../analysis/tree.js";

/** @typedef {import("../analysis/analysis.js").Analysis} Analysis */

const SAVED_WIDTH = 1200;
const SAVED_MARGIN = 10;
/* What fits on a screen. Thin towers are cut there, as in pflame's own SVG. */
const SAVED_SCREEN_ROWS = 38;
const SAVED_CALLER_ROWS = 5;
const SAVED_LINE_HEIGHT = 18;

/**
 * @param {Blob} contents
 * @param {string} extension
 */
function download(contents, extension) {
  const href = URL.createObjectURL(contents);
  make("a", { href, download: `${reportFileName().replace(/\.html?$/i, "")}-view.${extension}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/**
 * @param {string} metaLine
 * @param {number} most
 * @returns {string} the line, with no more than that for its count of thread frames
 */
function limitThreadFrames(metaLine, most) {
  return metaLine.replace(/(?<=[{,]"thread_frames":)\d+/, (count) => `${Math.min(Number(count), most)}`);
}

/**
 * @param {import("../analysis/frames.js").Frames} frames
 * @param {import("../analysis/stacks.js").Stacks} stacks
 * @returns {number} the fewest thread frames above a stack's first function
 */
function countThreadFrames(frames, { paths, leaf }) {
  const { parent, name } = paths;
  const above = new Uint32Array(parent.length);
  const hasFunction = new Uint8Array(parent.length);
  for (let node = 1; node < parent.length; node++) {
    const isComm = frames.comms.has(name[node]);
    above[node] = above[parent[node]] + Number(isComm);
    hasFunction[node] = hasFunction[parent[node]] | Number(!isComm && frames.raw[name[node]] !== "[other]");
  }
  let least = Infinity;
  for (const node of leaf) if (hasFunction[node]) least = Math.min(least, above[node]);
  return least;
}

/**
 * @param {Analysis} analysis
 * @returns {import("../analysis/pack.js").Packable} what the view's pipeline gives, with callers first in any view
 */
function profileToSave(analysis) {
  const { profile, frames, view, forward } = analysis;
  const stacks = profile.hasOrder ? stacksOfChart(layOutInOrder(frames, analysis.stacks)) : stacksOfTree(forward, loadsOf(forward, "self"));
  const { weight, before, after } = stacks.loads;
  const columns = before && after ? [before, after] : [weight];
  const metaLine = view.side === "change" ? profile.data.metaLine : profile.run(view.side).metaLine;
  return { stacks, columns, metaLine: limitThreadFrames(metaLine, countThreadFrames(frames, stacks)), isInTimeOrder: profile.hasOrder };
}

/** @param {Analysis} analysis */
export function saveFolded(analysis) {
  const { frames } = analysis;
  const { stacks, columns, metaLine } = profileToSave(analysis);
  /** @type {BlobPart[]} */
  const lines = [metaLine];
  stacks.leaf.forEach((leaf, stack) => {
    const path = pathTo(stacks.paths, leaf).map((node) => stacks.paths.name[node]);
    const texts = path.map((frame) => frames.raw[frame]);
    // The line must not read as a comment, or as a weight alone.
    if (/^[ \t]*#|^[ \t]*$/.test(texts.join(";"))) lines.push("_");
    if (!texts.some((text) => text.includes("\ufffd"))) lines.push(texts.join(";"));
    else path.forEach((frame, at) => lines.push(at ? ";" : "", frames.bytes(frame).slice()));
    const weights = columns.map((column) => (Number.isInteger(column[stack]) ? column[stack] : Number(column[stack].toPrecision(12))));
    lines.push(` ${weights.join(" ")}\n`);
  });
  download(new Blob(lines, { type: "text/plain" }), "folded");
}

/**
 * @param {Analysis} analysis
 * @param {import("../widgets/picture.js").Picture} picture
 * @param {Element} parent
 * @param {(row: number) => number} topOf
 * @returns {import("../widgets/picture.js").Painter}
 */
function svgPainter(analysis, picture, parent, topOf) {
  const context = /** @type {CanvasRenderingContext2D} */ (make("canvas", {}).getContext("2d"));
  context.font = `${LABEL_SIZE}px ${LABEL_FONTS}`;
  /** @type {(row: number, x: number, width: number) => SVGElement} */
  const rectangle = (row, x, width) => svgElement("rect", { x: SAVED_MARGIN + x, y: topOf(row), width, height: ROW_HEIGHT - 1 });
  return {
    box(box, x, width) {
      const { tree } = picture;
      const { fill, isFaded, isRemoved, outline } = lookOf(picture, box);
      const title = `${analysis.frames.text(tree.name[box])} (${describeBox(analysis, tree, box, "total")})`;
      const shape = setAttributes(rectangle(tree.depth[box], x, width >= 3 ? width - 0.5 : width), isFaded ? { fill, opacity: 0.4 } : { fill });
      if (isRemoved) setAttributes(shape, { "fill-opacity": 0.45, stroke: fill, "stroke-dasharray": "3 2" });
      if (outline) setAttributes(shape, { stroke: outline });
      // The reader's font may be wider than ours.
      const label = labelOf(picture, box, width, (text) => 1.08 * context.measureText(text).width);
      const place = { x: SAVED_MARGIN + x + LABEL_INSET, y: topOf(tree.depth[box]) + LABEL_BASELINE };
      parent.append(svgElement("g", {}, svgElement("title", {}, title), shape, svgElement("text", place, label)));
    },
    run(row, x, width, mark) {
      const look = mark ? { fill: picture.profile.data.searchColor } : { fill: "#ded7d0" };
      parent.before(setAttributes(rectangle(row, x, width), look));
    },
  };
}

/**
 * @param {Analysis} analysis
 * @param {import("../widgets/picture.js").Picture} picture
 * @param {string[]} caption the title, and then lines to go under it
 */
export async function saveSvg(analysis, picture, caption) {
  const { tree, zoom, isIcicle } = picture;
  const width = SAVED_WIDTH - 2 * SAVED_MARGIN;
  const pixel = tree.weight[zoom] / width;
  const scope = { model: tree, base: zoom, pixel, leastBox: pixel, showsDust: true };
  const ownRows = countRows(summariseRows(scope), SAVED_SCREEN_ROWS);
  const cuts = findCuts(scope, ownRows);
  const [firstRow, endRow] = [Math.max(0, tree.depth[zoom] - SAVED_CALLER_ROWS), tree.depth[zoom] + ownRows];
  const lines = cuts.length ? [...caption, "A dotted line marks a tower that is cut."] : caption;
  const top = SAVED_MARGIN + (lines.length + 0.5) * SAVED_LINE_HEIGHT;
  const height = top + (endRow - firstRow) * ROW_HEIGHT + SAVED_MARGIN;
  const boxes = svgElement("g", { id: "frames", fill: "#111111" });
  const heading = lines.map((line, at) => {
    const look = at ? { fill: "#59636e", "font-size": LABEL_SIZE, "font-weight": "normal" } : { fill: "#1f2328", "font-size": 16, "font-weight": "bold" };
    return svgElement("text", { x: SAVED_MARGIN, y: SAVED_MARGIN + 13 + at * SAVED_LINE_HEIGHT, ...look }, line);
  });
  const svg = svgElement(
    "svg",
    { width: SAVED_WIDTH, height, viewBox: `0 0 ${SAVED_WIDTH} ${height}`, "font-family": LABEL_FONTS, "font-size": LABEL_SIZE },
    svgElement("rect", { width: "100%", height: "100%", fill: "#ffffff" }),
    ...heading,
    boxes,
  );
  const topOf = (/** @type {number} */ row) => top + (isIcicle ? row - firstRow : endRow - 1 - row) * ROW_HEIGHT;
  paintRows({ ...picture, colorsThinBoxes: false }, { width, firstRow, endRow }, svgPainter(analysis, picture, boxes, topOf));
  for (const cut of cuts) {
    const d = `M${SAVED_MARGIN + cut.x} ${topOf(endRow - 1) + (isIcicle ? ROW_HEIGHT + 2 : -3)}h${Math.max(cut.width, 2)}`;
    const title = svgElement("title", {}, `Cut here: up to ${cut.hiddenRows} more frames`);
    svg.append(svgElement("path", { d, stroke: "#59636e", "stroke-width": 2, "stroke-dasharray": "2 2" }, title));
  }
  svg.append(svgElement("metadata", { id: "pflame-profile" }, await packStacks(analysis.frames, profileToSave(analysis))));
  const xml = new XMLSerializer().serializeToString(svg).replace(/[\p{Cc}\ufffe\uffff]/gu, "\ufffd");
  download(new Blob(['<?xml version="1.0" encoding="UTF-8"?>\n', xml, "\n"], { type: "image/svg+xml" }), "svg");
}
