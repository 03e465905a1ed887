import { memo } from "../analysis/analysis.js";
import { formatSpan, parseSpan, SAMPLE_BLOCKED } from "../analysis/times.js";
import { describeSpan, makeTicks } from "../widgets/axis.js";
import { button, iconButton, make, splitter, swatch } from "../widgets/elements.js";
import { HeapCurve } from "./heap-curve.js";
import { listenToTimeline } from "./timeline-input.js";
import { TrackList } from "./track-list.js";

/* In ns. */
const WINDOW_MIN = 1000;
/* Of a range, on each side, when zooming to it. Its edges stay within reach. */
const WINDOW_MARGIN_SHARE = 0.1;

/** A track for each thread on one clock. The range is what the rest of the page counts, and the window what the tracks show. */
export class Timeline {
  /**
   * @param {import("../report/app.js").App} app
   * @param {import("../analysis/times.js").Times} times
   */
  constructor(app, times) {
    this.app = app;
    this.times = times;
    this.list = new TrackList(app, times);
    this.heap = HeapCurve.from(app.profile.data.metaLine);
    this.caption = make("span", { id: "range" });
    this.clear = button({ class: "quiet", "aria-label": "Clear the range and the threads" }, () => app.change({ range: "", thread: "", window: "" }), "Clear");
    this.zoomIn = iconButton("zoomIn", "Zoom in, to the range if there is one (+)", () => this.zoomInward());
    this.zoomOut = iconButton("zoomOut", "Zoom out (-)", () => this.scaleWindow(3));
    const hasWaits = times.tracks.some(({ runs }) => runs.kind.includes(SAMPLE_BLOCKED));
    const keyOf = (/** @type {string} */ state) => make("span", { class: "wide muted" }, swatch(`var(--${state})`), state);
    const bar = make("div", { class: "bar" }, this.caption, this.clear, make("span", { class: "filler" }), !this.heap && keyOf("running"), hasWaits && keyOf("blocked"), this.zoomOut, this.zoomIn);
    this.axis = make("div", { class: "axis" });
    this.selection = make("div", { class: "window" });
    this.hairline = make("div", { class: "hairline", hidden: "" });
    this.plot = make("div", { class: "plot" }, this.axis, this.selection, this.hairline);
    const label = "Timeline. Left and right arrows move the range; up, down and Space select threads.";
    this.strip = make("div", { id: "clock", tabindex: 0, role: "application", "aria-label": label }, this.heap?.element, this.list.element, this.plot);
    this.element = make("section", { id: "timeline" }, bar, this.strip, splitter("Height of the timeline", "height", "--tracks-height", this.list.element));
    this.fillAxis = memo((/** @type {string} */ text, /** @type {number} */ width) => this.axis.replaceChildren(...makeTicks(parseSpan(text) ?? times.axis, width)));
    listenToTimeline(this);
    new ResizeObserver(() => this.update()).observe(this.strip);
  }

  get window() {
    return parseSpan(this.app.view.window) ?? this.times.axis;
  }

  get range() {
    return parseSpan(this.app.view.range);
  }

  /** The time that a pixel stands for. */
  get pixel() {
    const [from, to] = this.window;
    return (to - from) / this.plot.clientWidth;
  }

  /** @param {number} x in the browser's window */
  timeAt(x) {
    return this.window[0] + (x - this.plot.getBoundingClientRect().left) * this.pixel;
  }

  /**
   * @param {number} ns
   * @returns {number} a round time within a pixel of it, on the axis
   */
  snap(ns) {
    const [grain, [start, end]] = [10 ** Math.max(0, Math.floor(Math.log10(this.pixel))), this.times.axis];
    return Math.max(start, Math.min(Math.round(ns / grain) * grain, end));
  }

  /**
   * @param {number} one end
   * @param {number} other
   * @returns {string} as in the view
   */
  rangeBetween(one, other) {
    const span = [this.snap(Math.min(one, other)), this.snap(Math.max(one, other))];
    return span[0] < span[1] ? formatSpan(span) : "";
  }

  /**
   * @param {number[]} span
   * @param {number} shift
   * @returns {number[]} moved as far as the axis lets it
   */
  shiftSpan([from, to], shift) {
    const [start, end] = this.times.axis;
    const allowed = Math.max(start - from, Math.min(shift, end - to));
    return [from + allowed, to + allowed];
  }

  /**
   * @param {number} from
   * @param {number} length
   * @returns {string} as in the view
   */
  windowFrom(from, length) {
    const [start, end] = this.times.axis;
    return length >= end - start ? "" : formatSpan(this.shiftSpan([from, from + Math.max(length, WINDOW_MIN)], 0));
  }

  /**
   * @param {number} factor
   * @param {number} [fixed] the time that stays in its place
   */
  windowScaled(factor, fixed) {
    const [from, to] = this.window;
    fixed ??= (from + to) / 2;
    return this.windowFrom(fixed - (fixed - from) * factor, (to - from) * factor);
  }

  /** @param {number} factor */
  scaleWindow(factor) {
    this.app.adjust({ window: this.windowScaled(factor) });
  }

  zoomInward() {
    const [from, to] = this.range ?? this.window;
    const margin = WINDOW_MARGIN_SHARE * (to - from);
    const window = this.windowFrom(from - margin, to - from + 2 * margin);
    if (to - from + 3 * margin < this.window[1] - this.window[0]) this.app.change({ window });
    else this.scaleWindow(1 / 2);
  }

  update() {
    const { view, analysis } = this.app;
    const { window: [start, end], range, list } = this;
    list.layOut();
    this.plot.style.right = `${list.element.offsetWidth - list.element.clientWidth}px`;
    const count = analysis.tracks.length;
    const threads = view.thread || analysis.isChart ? `${count} of ${this.times.tracks.length} thread${this.times.tracks.length === 1 ? "" : "s"}` : "";
    this.caption.textContent = [range ? describeSpan(range) : (this.heap?.hint ?? "Drag over the tracks, or click a run or a wait"), range && this.heap?.describeRange(range), threads].filter(Boolean).join(" \u00b7 ");
    this.caption.className = range ? "" : "muted";
    this.clear.hidden = !view.range && !view.thread;
    this.zoomOut.disabled = !view.window;
    this.selection.hidden = !range;
    if (range) {
      const [left, right] = range.map((ns) => Math.max(-1, Math.min((100 * (ns - start)) / (end - start), 101)));
      this.selection.style.cssText = `left: ${left}%; width: ${right - left}%`;
    }
    this.fillAxis(view.window, this.plot.clientWidth);
    this.heap?.draw([start, end], this.plot.clientWidth);
    list.draw([start, end], this.plot.clientWidth);
  }
}
