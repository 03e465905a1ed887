import { readAddress, writeAddress } from "./address.js";
import { Controls } from "./controls.js";
import { partOfPage, setAttributes } from "./dom.js";
import { fitLabel, shorten } from "./label.js";
import { Matcher, NO_ANSWER_WORDS } from "./matcher.js";
import { ROOT } from "./model.js";
import { Picture } from "./picture.js";
import { composeScene } from "./scene.js";
import { Search, spellFrame } from "./search.js";
import { formatShare, formatWeight } from "./units.js";

/** @typedef {import("./address.js").View} View */

const SCREEN_ROWS_MIN = 10;
/* In columns. With less room for the name, the details give up their end instead. */
const DETAILS_NAME_MIN = 20;

/** Holds the view, and keeps the page and the URL in step with it. */
export class Viewer {
  /**
   * @param {SVGSVGElement} root
   * @param {import("./view-data.js").ViewData} data
   */
  constructor(root, data) {
    this.data = data;
    this.model = data.model;
    this.geometry = data.settings.geometry;
    this.root = root;
    this.picture = new Picture(data);
    this.controls = new Controls(this.geometry);
    /** @type {View} */
    this.view = { zoom: ROOT, pattern: "", isRegex: false, ignoresCase: true, togglesHeight: false };
    this.matcher = new Matcher((name) => spellFrame(data.text(name), data.model.names[name]), () => this.show(this.view));
    /** @type {Search | undefined} */
    this.search = undefined;
    /** @type {import("./scene.js").SceneBox[]} */
    this.boxes = [];
    /** @type {import("./scene.js").SceneBox | undefined} */
    this.selected = undefined;
    /* The rows of the static picture, and then of the last view that was not zoomed. */
    const rowsHeight = Number(this.root.getAttribute("height")) - this.marginsHeight;
    this.homeRows = Math.round(rowsHeight / this.geometry.rowHeight);
    /* Window pixels for each of the page's. */
    this.scale = 1;
  }

  get marginsHeight() {
    return this.geometry.headerHeight + this.geometry.cutHeight + this.geometry.footerHeight;
  }

  /** @param {View} view */
  show(view) {
    const old = this.view;
    this.view = view;
    const answer = this.matcher.match({ text: view.pattern, isRegex: view.isRegex, ignoresCase: view.ignoresCase }, this.model.names.length);
    this.search = answer && new Search(this.model, answer);
    this.draw();
    if (view.zoom === old.zoom && view.togglesHeight === old.togglesHeight) return;
    // A view that is cut has its wide frames at the top. A whole one has them at the root.
    scrollTo(0, this.isFullHeight && !this.geometry.isInverted ? this.picture.height : 0);
  }

  showAddress() {
    this.show(readAddress(this.model));
  }

  /** @param {Partial<View>} changes */
  change(changes) {
    const view = { ...this.view, ...changes };
    writeAddress(this.model, view, view.zoom !== this.view.zoom);
    this.show(view);
  }

  /** @param {1 | -1} step */
  zoomToMatch(step) {
    this.matcher.whenAnswered(() => {
      const zoom = this.search?.after(this.view.zoom, step);
      if (zoom !== undefined) this.change({ zoom });
    });
  }

  get isFullHeight() {
    return this.view.togglesHeight !== this.geometry.isFullHeight;
  }

  get screenRows() {
    // A frame or an <object> may take its height from ours, so only a window's own counts.
    if (window !== window.top) return this.geometry.screenRows;
    const rows = (innerHeight / this.scale - this.marginsHeight) / this.geometry.rowHeight;
    return Math.max(SCREEN_ROWS_MIN, Math.floor(rows));
  }

  draw() {
    const windowWidth = this.root.clientWidth;
    this.drawAt(windowWidth);
    // The new height may have brought a scroll bar, or taken one away.
    if (this.root.clientWidth !== windowWidth) this.drawAt(this.root.clientWidth);
  }

  /** @param {number} windowWidth */
  drawAt(windowWidth) {
    const { isFluid, margin, rowHeight } = this.geometry;
    const width = isFluid ? Math.max(windowWidth, this.geometry.width) : this.geometry.width;
    this.scale = isFluid && windowWidth ? windowWidth / width : 1;

    const { screenRows, isFullHeight } = this;
    const stage = { width: width - 2 * margin, screenRows, isFullHeight };
    const scene = composeScene(this.data, stage, this.view.zoom, this.search);
    if (this.view.zoom === ROOT) this.homeRows = scene.rowCount;
    // The root stays where it was, unless that is out of view.
    const rowCount = Math.max(scene.rowCount, Math.min(this.homeRows, screenRows));
    const height = Math.max(this.marginsHeight + rowCount * rowHeight, this.controls.leastHeight);

    const size = { width: width * this.scale, height: height * this.scale };
    setAttributes(this.root, { ...size, viewBox: `0 0 ${width} ${height}` });
    this.root.classList.toggle("searching", Boolean(this.search));
    this.boxes = scene.boxes;
    this.picture.draw(scene, height, this.search);
    this.controls.update(width, this.view, this.describeMatches());
    this.select(this.boxes.find((placed) => placed.box === this.selected?.box));
    this.followScroll();
  }

  followScroll() {
    // An <object> may shrink the picture instead of scrolling it, so ask where it really is.
    // In Firefox, getScreenCTM() leaves out the scrolling.
    const { top: offset, height } = partOfPage("background").getBoundingClientRect();
    const scale = height / this.picture.height || 1;
    this.controls.follow(Math.max(0, -offset / scale), (innerHeight + 1 - offset) / scale, this.picture.height);
  }

  describeMatches() {
    const { search, view, model } = this;
    if (!search) return "";
    if (NO_ANSWER_WORDS[search.state]) return NO_ANSWER_WORDS[search.state];
    const how = search.state === "invalid" ? " as plain text" : "";
    const weight = search.weightOn(ROOT);
    if (!weight) return `No match${how}`;
    if (model.sides) return `Matched${how}: ${this.describeMatchedChange(search, model.sides)}`;
    const whole = `Matched${how}: ${formatShare(weight / model.weight[ROOT])}`;
    if (view.zoom === ROOT) return whole;
    return `${whole} (${formatShare(search.weightOn(view.zoom) / model.weight[view.zoom])} of zoom)`;
  }

  /**
   * @param {Search} search
   * @param {NonNullable<import("./model.js").Model["sides"]>} sides
   * @returns {string} each side's matched share of the zoom
   */
  describeMatchedChange(search, { before, after }) {
    const { zoom } = this.view;
    const shares = [before, after].map(({ total }) => formatShare(total[zoom] && search.weightOn(zoom, total) / total[zoom]));
    if (this.data.settings.comparison?.isNegated) shares.reverse();
    return shares.join(" \u2192 ") + (zoom === ROOT ? "" : " of zoom");
  }

  /** @param {import("./scene.js").SceneBox | undefined} placed */
  select(placed) {
    this.selected = placed;
    this.picture.showCursor(placed);
    const hasDetails = placed && !placed.skipped;
    this.controls.showDetails(hasDetails ? (columns) => this.describeBox(placed.box, columns) : undefined);
  }

  /**
   * @param {number} box
   * @param {number} columns
   */
  describeBox(box, columns) {
    const { data, model } = this;
    const { nameType, units, total, isReversed } = data.settings;
    const name = model.name[box];
    // A reversed stack ends in its outermost caller, so what ends at a box is not its own work.
    // In a differential, the figures have the self weight.
    const self = isReversed || model.sides ? 0 : model.self[box];
    const facts = [
      ` (${this.picture.figures(box)})`,
      self > 0 && `self ${formatWeight(units, self)}, ${formatShare(self / total)}`,
      box !== ROOT && data.kind(name),
    ];
    const [start, end] = [nameType && `${nameType} `, facts.filter(Boolean).join(" \u00b7 ")];
    const room = Math.max(DETAILS_NAME_MIN, columns - start.length - end.length);
    return shorten(start + fitLabel(data.text(name), data.brief(name), room) + end, columns);
  }

  /** Scrolls until the selected box is clear of the header and the footer. */
  revealSelected() {
    if (!this.selected) return;
    const { headerHeight, footerHeight, rowHeight } = this.geometry;
    const top = this.picture.rowTop(this.selected.row);
    const highest = (top - headerHeight) * this.scale;
    const lowest = (top + rowHeight + footerHeight) * this.scale - innerHeight;
    scrollTo(scrollX, Math.min(Math.max(scrollY, lowest), highest));
  }
}
