import { changeColor, formatChange, judgeChange } from "./change.js";
import { fitToWidth, partOfPage, refill, roundPixels, setAttributes, svgElement, textMeasurer } from "./dom.js";
import { ELLIPSIS, fitLabel } from "./label.js";
import { ROOT } from "./model.js";
import { formatAmount, formatNumber, formatShare } from "./units.js";

/** @typedef {import("./scene.js").SceneBox} SceneBox */

const TOOTH_WIDTH = 6;
const TOOTH_HEIGHT = 6;
const THIN_MATCH_WIDTH = 1;

/** Draws scenes, in the same elements and the same shape as the static picture has. */
export class Picture {
  /** @param {import("./view-data.js").ViewData} data */
  constructor(data) {
    this.data = data;
    this.geometry = data.settings.geometry;
    this.frames = partOfPage("frames");
    this.cuts = partOfPage("cuts");
    this.dust = partOfPage("dust");
    this.thinMatches = svgElement("path", { id: "hidden-matches" });
    this.cursor = svgElement("path", { id: "cursor" });
    this.cuts.after(this.thinMatches, this.cursor);
    this.measure = textMeasurer(this.frames);
    this.height = 0;
    /** @type {Map<Element, SceneBox>} */
    this.boxOf = new Map();
    /** @type {Map<Element, import("./layout.js").Cut>} */
    this.cutOf = new Map();
  }

  /**
   * @param {number} row
   * @returns {number} its top
   */
  rowTop(row) {
    const { isInverted, headerHeight, footerHeight, rowHeight } = this.geometry;
    if (isInverted) return headerHeight + row * rowHeight;
    return this.height - footerHeight - (row + 1) * rowHeight;
  }

  /**
   * @param {number} box
   * @param {"total" | "self"} part
   * @returns {import("./change.js").Change | undefined} in a differential
   */
  changeOf(box, part) {
    const { model: { sides }, settings: { comparison } } = this.data;
    return sides && comparison && judgeChange(comparison, sides.before[part][box], sides.after[part][box]);
  }

  /**
   * @param {number} box
   * @returns {string} such as "1.21 s, 1,203 samples, 34.2%", and in a differential its changes
   */
  figures(box) {
    const { model, settings: { units, total, whole, isReversed } } = this.data;
    const weight = (model.sides?.after.total ?? model.weight)[box];
    const [change, selfChange] = [this.changeOf(box, "total"), this.changeOf(box, "self")];
    const parts = [
      `${formatAmount(units, weight)}, ${formatShare(weight && weight / (whole ?? total))}`,
      change && formatChange(units, change),
      selfChange && box !== ROOT && !isReversed && `self ${formatChange(units, selfChange, true)}`,
    ];
    return parts.filter(Boolean).join("; ");
  }

  /**
   * @param {SceneBox} placed
   * @param {string} text
   */
  makeLabel({ box, row, x, width, skipped }, text) {
    const { margin, labelInset, labelSize, fontWidth, baseline } = this.geometry;
    const brief = skipped ? [] : this.data.brief(this.data.model.name[box]);
    const makeText = (/** @type {number} */ columns) => fitLabel(text, brief, columns);
    const label = fitToWidth(makeText, width - labelInset - 1, labelSize * fontWidth, this.measure);
    if (!label) return svgElement("text", {});
    return svgElement("text", { x: margin + x + labelInset, y: this.rowTop(row) + baseline }, label);
  }

  /**
   * @param {SceneBox} placed
   * @param {import("./search.js").Search | undefined} search
   */
  makeBox(placed, search) {
    const { box, row, x, width, skipped } = placed;
    const name = this.data.model.name[box];
    const { title, ...attributes } = (!skipped && this.data.settings.attributes[name]) || {};
    const text = skipped ? `${ELLIPSIS} ${formatNumber(skipped)} frames` : this.data.text(name);
    const change = skipped ? undefined : this.changeOf(box, "total");
    const element = svgElement(
      "xlink:href" in attributes ? "a" : "g",
      attributes,
      svgElement("title", {}, title ?? (skipped ? text : `${text} (${this.figures(box)})`)),
      svgElement("rect", {
        x: this.geometry.margin + x,
        y: this.rowTop(row),
        width,
        height: this.geometry.boxHeight,
        fill: change ? changeColor(change) : this.data.color(skipped ? ROOT : box),
      }),
      this.makeLabel(placed, text),
    );
    if (change?.verdict === "same" || change?.verdict === "noise") element.classList.add("same");
    if (change?.mark) element.classList.add(change.mark);
    if (placed.isCaller) element.classList.add("caller");
    if (!skipped && search?.matches(box)) element.classList.add("match");
    return element;
  }

  /** @param {import("./layout.js").Cut} cut */
  makeCut({ row, x, width, hiddenRows, hasMatch }) {
    const { margin, isInverted, rowHeight } = this.geometry;
    const sawWidth = Math.max(width, TOOTH_WIDTH);
    const teeth = Math.floor(sawWidth / TOOTH_WIDTH);
    const half = roundPixels(sawWidth / teeth / 2);
    const rise = isInverted ? TOOTH_HEIGHT : -TOOTH_HEIGHT;
    const left = roundPixels(margin + x + (width - sawWidth) / 2);
    const base = this.rowTop(row - 1) + (isInverted ? rowHeight : -1);
    const d = `M${left} ${base}l${`${half} ${rise} ${half} ${-rise} `.repeat(teeth)}z`;
    const title = `Cut here: up to ${formatNumber(hiddenRows)} more frame${hiddenRows === 1 ? "" : "s"}`;
    return svgElement("path", hasMatch ? { d, class: "match" } : { d }, svgElement("title", {}, title));
  }

  /**
   * @param {import("./layout.js").Run} run
   * @returns {string} path data
   */
  outline({ row, x, width }) {
    const { margin, boxHeight } = this.geometry;
    const seen = roundPixels(Math.max(width, THIN_MATCH_WIDTH));
    return `M${roundPixels(margin + x)} ${this.rowTop(row)}h${seen}v${boxHeight}h${-seen}z`;
  }

  /**
   * @param {import("./scene.js").Scene} scene
   * @param {number} height of the whole page
   * @param {import("./search.js").Search | undefined} search
   */
  draw(scene, height, search) {
    const { margin, boxHeight } = this.geometry;
    /** @param {import("./layout.js").Run} run */
    const stroke = ({ row, x, width }) =>
      `M${roundPixels(margin + x)} ${this.rowTop(row) + boxHeight / 2}h${roundPixels(width)}`;

    this.height = height;
    this.boxOf = new Map(scene.boxes.map((placed) => [this.makeBox(placed, search), placed]));
    this.cutOf = new Map(scene.cuts.map((cut) => [this.makeCut(cut), cut]));
    refill(this.frames, this.boxOf.keys());
    refill(this.cuts, this.cutOf.keys());
    setAttributes(this.dust, { d: scene.dust.map(stroke).join("") });
    setAttributes(this.thinMatches, { d: scene.thinMatches.map((run) => this.outline(run)).join("") });
  }

  /** @param {SceneBox | undefined} placed */
  showCursor(placed) {
    setAttributes(this.cursor, { d: placed ? this.outline(placed) : "" });
  }
}
