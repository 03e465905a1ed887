import { ignoreSecondClicks, refill } from "../viewer/dom.js";
import { markStacks, measureActivity } from "../analysis/activity.js";
import { memo } from "../analysis/analysis.js";
import { arrangeTracks, listOpenRows } from "../analysis/track-rows.js";
import { button, icon, make, themeColor } from "../widgets/elements.js";
import { TRACK_HEIGHT, paintTrack } from "./track-picture.js";

/** @typedef {import("../analysis/track-rows.js").TrackRow} TrackRow */

/** The timeline's rows. Only those in view exist, and a change of the range does not draw them again. */
export class TrackList {
  /**
   * @param {import("../report/app.js").App} app
   * @param {import("../analysis/times.js").Times} times
   */
  constructor(app, times) {
    this.app = app;
    this.times = times;
    this.tree = arrangeTracks(times);
    this.listed = listOpenRows(this.tree);
    /** The place of the row that the keys act on. */
    this.cursor = 0;
    this.sheet = make("div", { class: "rows" });
    this.element = make("div", { id: "tracks", tabindex: -1 }, this.sheet);
    /** The rows that have been drawn, for as long as they look the same. */
    this.findDrawn = memo((/** @type {unknown[]} */ ...causes) => ({ causes, rows: /** @type {Map<TrackRow, HTMLElement>} */ (new Map()) }));
    this.findMarks = memo((/** @type {import("../analysis/stacks.js").Stacks} */ stacks, /** @type {unknown} */ search, /** @type {number | undefined} */ chosen) => {
      const marks = app.markFrames(search ? undefined : chosen);
      return marks && markStacks(stacks, marks);
    });
    this.span = times.axis;
    this.width = 0;
    this.element.addEventListener("scroll", () => this.draw(this.span, this.width));
  }

  /** @param {number} y in the window */
  rowAt(y) {
    return this.listed[Math.floor((y - this.sheet.getBoundingClientRect().top) / TRACK_HEIGHT)]?.row;
  }

  /** @param {number} step */
  moveCursor(step) {
    const { element } = this;
    this.cursor = Math.max(0, Math.min(this.cursor + step, this.listed.length - 1));
    element.scrollTop = Math.min(this.cursor * TRACK_HEIGHT, Math.max(element.scrollTop, (this.cursor + 1) * TRACK_HEIGHT - element.clientHeight));
    this.draw(this.span, this.width);
  }

  /** @param {TrackRow} row */
  toggleOpen(row) {
    row.isOpen = !row.isOpen;
    this.listed = listOpenRows(this.tree);
    this.cursor = this.listed.findIndex((other) => other.row === row);
    this.app.show(this.app.view);
  }

  /** @param {TrackRow} row whose threads to add to the selection, or take from it. A chart has only one. */
  toggleSelected(row) {
    const { view, analysis } = this.app;
    const old = view.thread && !analysis.isChart ? analysis.tracks : [];
    const [had, own] = [new Set(old), new Set(row.tracks)];
    const tracks = row.tracks.every((track) => had.has(track)) ? old.filter((track) => !own.has(track)) : [...new Set([...old, ...own])];
    this.app.change({ thread: own.size === this.times.tracks.length ? "" : [...new Set(tracks.map(({ key }) => key))].join() });
  }

  /**
   * @param {TrackRow} row
   * @param {Uint8Array} [marks]
   */
  activityOf(row, marks) {
    return measureActivity(row.tracks, this.span, this.width, this.times.period, marks);
  }

  /**
   * @param {TrackRow} row
   * @param {number} depth
   * @param {Uint8Array | undefined} marks
   * @param {string} litColor
   */
  makeRow(row, depth, marks, litColor) {
    const canvas = make("canvas", {});
    paintTrack(canvas, this.app.profile, this.activityOf(row, marks), row.tracks.length === 1, litColor);
    const fold = row.parts.length > 0 && button({ class: "quiet fold", tabindex: -1, "aria-label": `Threads of ${row.name}` }, () => this.toggleOpen(row), icon("next"));
    const attributes = { class: "quiet pick", tabindex: -1, title: `${row.name} ${row.detail}\nClick to select, or to unselect` };
    const pick = button(attributes, () => this.toggleSelected(row), make("span", {}, row.name), make("small", {}, row.detail));
    ignoreSecondClicks(pick);
    const title = make("div", { class: "title", style: `padding-left: ${12 * depth}px` }, fold, pick);
    // The keys are the timeline's, and a row may be gone after the next scroll.
    title.addEventListener("mousedown", (event) => event.preventDefault());
    return make("div", { class: "track" }, title, canvas);
  }

  /** Takes its room, which must come before anything is drawn. */
  layOut() {
    this.sheet.style.height = `${this.listed.length * TRACK_HEIGHT}px`;
  }

  /**
   * @param {number[]} span
   * @param {number} width
   */
  draw(span, width) {
    const { analysis, view, profile } = this.app;
    Object.assign(this, { span, width });
    if (width <= 0) return;
    const marks = this.findMarks(analysis.filter(view.steps), analysis.search, analysis.chosen);
    const litColor = !marks ? "" : analysis.search ? profile.data.searchColor : themeColor("lit");
    const { rows: drawn } = this.findDrawn(span.join(), width, marks, themeColor("page"), devicePixelRatio);
    const first = Math.floor(this.element.scrollTop / TRACK_HEIGHT);
    const inView = this.listed.slice(first, first + Math.ceil(this.element.clientHeight / TRACK_HEIGHT) + 1);
    const selected = new Set(view.thread || analysis.isChart ? analysis.tracks : []);
    const elements = inView.map(({ row, depth }, at) => {
      const element = drawn.get(row) ?? this.makeRow(row, depth, marks, litColor);
      element.style.top = `${(first + at) * TRACK_HEIGHT}px`;
      element.classList.toggle("cursor", first + at === this.cursor);
      element.classList.toggle("left-out", selected.size > 0 && !row.tracks.some((track) => selected.has(track)));
      element.querySelector(".pick")?.setAttribute("aria-pressed", `${row.tracks.every((track) => selected.has(track))}`);
      element.querySelector(".fold")?.setAttribute("aria-expanded", `${row.isOpen}`);
      return element;
    });
    drawn.clear();
    inView.forEach(({ row }, at) => drawn.set(row, elements[at]));
    if (elements.length !== this.sheet.children.length || elements.some((element, at) => element !== this.sheet.children[at])) refill(this.sheet, elements);
  }
}
