import { ignoreSecondClicks } from "../viewer/dom.js";
import { ROOT } from "../viewer/model.js";
import { formatNumber } from "../viewer/units.js";
import { memo } from "../analysis/analysis.js";
import { make, snapToScreen, startCanvas, themeColor } from "../widgets/elements.js";
import { LABEL_BASELINE, LABEL_FONTS, LABEL_INSET, LABEL_SIZE, MARK_CHOSEN, MARK_MATCH, ROW_HEIGHT, boxAt, boxBeside, countVisibleRows, labelOf, lookOf, paintRows } from "../widgets/picture.js";
import { ThinFrames, packColor } from "./thin-frames.js";
import { calleesOf, pathTo } from "../analysis/tree.js";

/** @typedef {import("../widgets/picture.js").Picture} Picture */
/** @typedef {{ x: number, y: number }} Point in the window */

/**
 * @typedef {object} CanvasListener
 * @property {(box: number | undefined, near: Point, isByKey: boolean) => void} point
 * @property {(box: number) => void} choose
 * @property {(near: Point) => void} openMenu for the box that is pointed at
 */

const SIDE_MARGIN = 8;
/* Rows to keep in view beneath the first that matters. */
const CONTEXT_ROWS = 3;
/* A row with a box of this share only leads up to the graph. */
const STEM_SHARE = 0.85;
/* Of the height. To scroll past less would hide the root, and gain little. */
const SHORT_STEM_SHARE = 0.2;
const FADED_ALPHA = 0.36;
const FADED_DUST_ALPHA = 0.6;
/* In pixels. A narrower box has no gap after it, and no outline. */
const THIN_FRAME_WIDTH = 3;

/**
 * @param {import("../analysis/tree.js").Tree} tree
 * @returns {number} the rows from the root on that are nearly all one box
 */
function countStemRows({ depth, end, weight }) {
  let top = ROOT;
  for (let box = ROOT + 1; box < end[top]; ) {
    if (weight[box] >= STEM_SHARE * weight[ROOT]) top = box++;
    else box = end[box];
  }
  return depth[top] + 1;
}

/** A flame graph that scrolls. Only the rows in view are drawn, so depth costs nothing. */
export class FlameCanvas {
  /**
   * @param {string} id
   * @param {string} label
   * @param {CanvasListener} listener
   */
  constructor(id, label, listener) {
    this.listener = listener;
    this.canvas = make("canvas", {});
    this.thinFrames = new ThinFrames();
    this.outline = make("div", { class: "outline", hidden: "" });
    this.pane = make("div", { class: "pane" }, this.canvas);
    this.sheet = make("div", { class: "sheet" }, this.pane, this.outline);
    this.element = make("div", { id, class: "flames", tabindex: 0, role: "application", "aria-label": label }, this.sheet);
    /** @type {Picture | undefined} */
    this.picture = undefined;
    /** @type {number | undefined} */
    this.cursor = undefined;
    /** How far the view has moved from the root's edge, in pixels. */
    this.offset = 0;
    this.slack = 0;
    this.needsHoming = true;
    this.drawn = "";
    this.countRows = memo(countVisibleRows);
    this.listen();
  }

  get width() {
    return this.element.clientWidth - 2 * SIDE_MARGIN;
  }

  /**
   * @param {Picture} picture
   * @param {number} [row] one to bring into view
   */
  show(picture, row) {
    const old = this.picture;
    this.picture = picture;
    if (old?.tree !== picture.tree) this.moveCursor(undefined);
    this.needsHoming ||= old?.tree !== picture.tree || old.zoom !== picture.zoom;
    this.layOut(row);
  }

  /** What the picture depends on, besides its contents. */
  get geometry() {
    return `${this.element.clientWidth} ${this.element.clientHeight} ${this.offset}`;
  }

  /** @param {number} [row] one to bring into view */
  layOut(row) {
    const { picture, element } = this;
    if (!picture || this.width <= 0) return;
    const rowCount = this.countRows(picture.tree, picture.zoom, this.width);
    const zoomRow = picture.tree.depth[picture.zoom] - picture.firstRow;
    this.slack = Math.max(0, (zoomRow + rowCount) * ROW_HEIGHT + SIDE_MARGIN - element.clientHeight);
    if (this.needsHoming) {
      const skipped = (picture.zoom === ROOT ? countStemRows(picture.tree) : zoomRow) - CONTEXT_ROWS;
      this.offset = skipped * ROW_HEIGHT > SHORT_STEM_SHARE * element.clientHeight ? skipped * ROW_HEIGHT : 0;
      this.needsHoming = false;
    }
    const distance = ((row ?? NaN) - picture.firstRow) * ROW_HEIGHT;
    if (distance < this.offset || distance + ROW_HEIGHT > this.offset + element.clientHeight) {
      this.offset = ROW_HEIGHT * Math.round((distance - element.clientHeight / 2) / ROW_HEIGHT);
    }
    element.parentElement?.style.setProperty("--flame-width", `${this.width}px`);
    this.sheet.style.height = `${element.clientHeight + this.slack}px`;
    this.scrollTo(this.offset);
  }

  /** @param {number} offset */
  scrollTo(offset) {
    this.offset = Math.max(0, Math.min(offset, this.slack));
    this.element.scrollTop = this.picture?.isIcicle ? this.offset : this.slack - this.offset;
    this.draw();
  }

  /**
   * @param {Picture} picture
   * @param {number} row
   * @param {number} height of the canvas
   */
  topOf({ isIcicle, firstRow }, row, height) {
    const distance = (row - firstRow) * ROW_HEIGHT - this.offset;
    return snapToScreen(isIcicle ? distance + 1 : height - distance - ROW_HEIGHT);
  }

  draw() {
    const { picture, width, geometry } = this;
    if (!picture) return;
    const height = this.element.clientHeight;
    const context = startCanvas(this.canvas, this.element.clientWidth, height);
    const firstRow = picture.firstRow + Math.floor(this.offset / ROW_HEIGHT);
    const endRow = firstRow + Math.ceil(height / ROW_HEIGHT) + 1;
    const topOf = (/** @type {number} */ row) => this.topOf(picture, row, height);
    this.thinFrames.clear(this.canvas.width, endRow - firstRow);
    paintRows(picture, { width, firstRow, endRow }, thinFramePainter(this.thinFrames, picture, firstRow, boxPainter(context, picture, topOf)));
    this.thinFrames.drawOn(context, (line) => topOf(firstRow + line), snapToScreen(ROW_HEIGHT - 1));
    this.drawn = geometry;
    this.reportRowsOutOfView(picture);
    this.placeOutline();
  }

  /**
   * Many systems hide scroll bars, and then the first row in view passes for the root.
   * @param {Picture} picture
   */
  reportRowsOutOfView({ isIcicle }) {
    const [near, far] = [this.offset, this.slack - this.offset - SIDE_MARGIN].map((pixels) => Math.round(pixels / ROW_HEIGHT));
    /** @type {(arrow: string, count: number) => string} */
    const words = (arrow, count) => (count > 0 ? `${arrow} ${formatNumber(count)} more row${count === 1 ? "" : "s"}` : "");
    this.pane.dataset.above = words("\u2191", isIcicle ? near : far);
    this.pane.dataset.below = words("\u2193", isIcicle ? far : near);
  }

  /**
   * @param {Picture} picture
   * @param {number} box
   * @returns {{ x: number, y: number, width: number }} on the canvas
   */
  boundsOf(picture, box) {
    const [{ depth, start, weight }, { zoom }] = [picture.tree, picture];
    const [left, share] = depth[box] <= depth[zoom] ? [0, 1] : [(start[box] - start[zoom]) / weight[zoom], weight[box] / weight[zoom]];
    return { x: SIDE_MARGIN + left * this.width, y: this.topOf(picture, depth[box], this.element.clientHeight), width: share * this.width };
  }

  placeOutline() {
    const { picture, cursor, outline } = this;
    outline.hidden = !picture || cursor === undefined;
    if (!picture || cursor === undefined) return;
    const { x, y, width } = this.boundsOf(picture, cursor);
    const top = y + this.element.scrollTop;
    outline.style.cssText = `left: ${x}px; top: ${top}px; width: ${Math.max(1, width - 1)}px; height: ${ROW_HEIGHT - 1}px`;
  }

  /** @returns {Point} under the cursor's box */
  get cursorPoint() {
    const { left, top } = this.element.getBoundingClientRect();
    const { x, y } = this.picture && this.cursor !== undefined ? this.boundsOf(this.picture, this.cursor) : { x: 0, y: 0 };
    return { x: left + x, y: top + y + ROW_HEIGHT / 2 };
  }

  /**
   * @param {number | undefined} box
   * @param {Point} [pointer] if not given, it is by key, and the box is scrolled into view
   */
  moveCursor(box, pointer) {
    if (box === undefined && this.cursor === undefined) return;
    this.cursor = box;
    if (box !== undefined && !pointer && this.picture) {
      const distance = (this.picture.tree.depth[box] - this.picture.firstRow) * ROW_HEIGHT;
      this.scrollTo(Math.min(distance, Math.max(this.offset, distance + ROW_HEIGHT - this.element.clientHeight)));
    }
    this.placeOutline();
    this.listener.point(box, pointer ?? this.cursorPoint, !pointer);
  }

  /** @param {MouseEvent} event */
  followPointer({ clientX: x, clientY: y }) {
    const { picture } = this;
    if (!picture) return;
    const { left, top } = this.element.getBoundingClientRect();
    const distance = this.offset + (picture.isIcicle ? y - top : top + this.element.clientHeight - y);
    const row = picture.firstRow + Math.max(0, Math.floor(distance / ROW_HEIGHT));
    this.moveCursor(boxAt(picture, row, (x - left - SIDE_MARGIN) / this.width), { x, y });
  }

  /**
   * @param {Picture} picture
   * @param {string} key an arrow
   * @returns {number | undefined}
   */
  boxToward(picture, key) {
    const { tree, zoom, firstRow, isIcicle } = picture;
    const heaviestCallee = (/** @type {number} */ box) =>
      calleesOf(tree, box).reduce((best, next) => (best && tree.weight[best] >= tree.weight[next] ? best : next), ROOT) || undefined;
    const { cursor } = this;
    if (cursor === undefined) {
      /** @type {number | undefined} */
      let first = zoom;
      while (first !== undefined && tree.depth[first] < firstRow + Math.floor(this.offset / ROW_HEIGHT)) first = heaviestCallee(first);
      return first;
    }
    if (key === "ArrowLeft" || key === "ArrowRight") return boxBeside(picture, cursor, key === "ArrowLeft" ? -1 : 1, this.width);
    if ((key === "ArrowUp") === isIcicle) return tree.depth[cursor] > firstRow ? tree.parent[cursor] : undefined;
    return tree.depth[cursor] < tree.depth[zoom] ? pathTo(tree, zoom)[tree.depth[cursor]] : heaviestCallee(cursor);
  }

  /** @param {KeyboardEvent} event */
  followKey(event) {
    if (!this.picture || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Enter" && this.cursor !== undefined) this.listener.choose(this.cursor);
    else if (event.key.startsWith("Arrow")) this.moveCursor(this.boxToward(this.picture, event.key) ?? this.cursor);
    else return;
    event.preventDefault();
  }

  listen() {
    const { element, canvas, listener } = this;
    new ResizeObserver(() => this.drawn === this.geometry || this.layOut()).observe(element);
    element.addEventListener("scroll", () => {
      const offset = this.picture?.isIcicle ? element.scrollTop : this.slack - element.scrollTop;
      // A change of size scrolls too, and is followed by a new layout.
      if (this.drawn !== this.geometry || Math.abs(offset - this.offset) < 1) return;
      this.offset = offset;
      this.moveCursor(undefined);
      this.draw();
    });
    element.addEventListener("keydown", (event) => this.followKey(event));
    canvas.addEventListener("pointermove", (event) => event.pointerType === "touch" || this.followPointer(event));
    canvas.addEventListener("pointerleave", () => this.moveCursor(undefined));
    ignoreSecondClicks(element);
    canvas.addEventListener("click", (event) => {
      this.followPointer(event);
      if (this.cursor !== undefined) listener.choose(this.cursor);
    });
    element.addEventListener("contextmenu", (event) => {
      // The menu key's event is the element's own, and leaves the cursor where it is.
      if (event.target === canvas) this.followPointer(event);
      if (this.cursor === undefined) return;
      event.preventDefault();
      listener.openMenu(event.target === canvas ? { x: event.clientX, y: event.clientY } : this.cursorPoint);
    });
  }
}

/** @param {CanvasRenderingContext2D} context */
function makeHatching(context) {
  const tile = make("canvas", { width: 2, height: 1 });
  const pen = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
  for (const [x, alpha] of [0.3, 0.85].entries()) {
    pen.fillStyle = `rgba(255, 255, 255, ${alpha})`;
    pen.fillRect(x, 0, 1, 1);
  }
  const pattern = /** @type {CanvasPattern} */ (context.createPattern(tile, "repeat"));
  pattern.setTransform(new DOMMatrix().rotate(45).scale(3));
  return pattern;
}

/**
 * @param {Picture} picture
 * @returns {string} the colour that marks the selected function. In a change, blue means less.
 */
function chosenColor({ tree }) {
  return themeColor(tree.sides ? "text" : "accent");
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Picture} picture
 * @param {(row: number) => number} topOf
 * @returns {import("../widgets/picture.js").Painter["box"]}
 */
function boxPainter(context, picture, topOf) {
  const [ink, accent] = [themeColor("text"), chosenColor(picture)];
  /** @type {CanvasPattern | undefined} */
  let hatching;
  const hairline = 1 / devicePixelRatio;
  const height = snapToScreen(ROW_HEIGHT - 1);
  const measure = (/** @type {string} */ text) => context.measureText(text).width;
  context.font = `${LABEL_SIZE}px ${LABEL_FONTS}`;
  return (box, x, width) => {
    const { fill, isFaded, isChosen, isRemoved, outline } = lookOf(picture, box);
    const left = snapToScreen(SIDE_MARGIN + x);
    const top = topOf(picture.tree.depth[box]);
    const across = snapToScreen(SIDE_MARGIN + x + width) - left - hairline;
    context.globalAlpha = isFaded ? FADED_ALPHA : 1;
    context.fillStyle = isChosen && across < 4 ? accent : fill;
    context.fillRect(left, top, across, height);
    if (isRemoved) {
      context.fillStyle = hatching ??= makeHatching(context);
      context.fillRect(left, top, across, height);
    }
    if ((isChosen || outline) && across >= 4) {
      context.strokeStyle = isChosen ? accent : outline;
      context.lineWidth = isChosen ? 2 : 1;
      const inset = context.lineWidth / 2;
      context.strokeRect(left + inset, top + inset, across - 2 * inset, height - 2 * inset);
    }
    const label = labelOf(picture, box, width, measure);
    if (!label) return;
    context.globalAlpha = isFaded ? 0.8 : 1;
    context.fillStyle = isFaded ? ink : "#111111";
    context.fillText(label, left + LABEL_INSET, top + LABEL_BASELINE);
  };
}

/**
 * @param {ThinFrames} thinFrames
 * @param {Picture} picture
 * @param {number} firstRow
 * @param {import("../widgets/picture.js").Painter["box"]} paintWideBox
 * @returns {import("../widgets/picture.js").Painter}
 */
function thinFramePainter(thinFrames, picture, firstRow, paintWideBox) {
  const density = devicePixelRatio;
  const colorOfMark = [packColor(themeColor("dust"), picture.marks ? FADED_DUST_ALPHA : 1)];
  colorOfMark[MARK_MATCH] = packColor(picture.profile.data.searchColor, 1);
  colorOfMark[MARK_CHOSEN] = packColor(chosenColor(picture), 1);
  /** @type {(row: number, x: number, width: number, color: number) => void} */
  const fillRun = (row, x, width, color) => {
    const left = Math.round((SIDE_MARGIN + x) * density);
    thinFrames.fill(row - firstRow, left, Math.max(left + 1, Math.round((SIDE_MARGIN + x + width) * density)), color);
  };
  return {
    box(box, x, width) {
      if (width >= THIN_FRAME_WIDTH) return paintWideBox(box, x, width);
      const { fill, isFaded, isChosen, isRemoved } = lookOf(picture, box);
      const color = isChosen ? colorOfMark[MARK_CHOSEN] : packColor(fill, isFaded || isRemoved ? FADED_ALPHA : 1);
      return fillRun(picture.tree.depth[box], x, width, color);
    },
    run: (row, x, width, mark) => fillRun(row, x, width, colorOfMark[mark]),
  };
}
