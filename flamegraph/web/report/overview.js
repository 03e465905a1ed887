import { ROOT } from "../viewer/model.js";
import { formatShare, formatWeight } from "../viewer/units.js";
import { memo } from "../analysis/analysis.js";
import { button, make, snapToScreen, startCanvas } from "../widgets/elements.js";
import { countVisibleRows, paintRows } from "../widgets/picture.js";
import { readView } from "../analysis/view.js";

const STRIP_ROWS_MAX = 300;
/* Less movement than this, in pixels, is a click. */
const DRAG_MIN = 3;
const KEY_STEP_SHARE = 0.02;
const THREAD_LABEL_WIDTH_MIN = 40;

/** The overview of a profile in time order. It has no times, so its axis is the weight. */
export class Overview {
  /** @param {import("./app.js").App} app */
  constructor(app) {
    this.app = app;
    const { threads, model, frames } = app.profile;
    this.threads = make("select", { id: "thread", "aria-label": "Thread" }, make("option", { value: "" }, threads.length > 1 ? `All ${threads.length} threads` : "All"));
    threads.forEach((box, index) => {
      const label = `${frames.text(model.name[box]).slice(0, 60)} (${formatShare(model.weight[box] / model.weight[ROOT])})`;
      this.threads.append(make("option", { value: index }, label));
    });
    this.threads.hidden = threads.length < 2;
    this.caption = make("span", { id: "range", class: "muted" });
    this.clear = button({ class: "quiet", "aria-label": "Clear the range" }, () => app.change({ range: "", zoom: "" }), "Clear");
    this.canvas = make("canvas", {});
    this.labels = make("div", { class: "labels" });
    this.window = make("div", { class: "window" });
    const label = "Overview. Left and right arrows move the range, and with Shift its end.";
    this.strip = make("div", { id: "strip", tabindex: 0, role: "application", "aria-label": label }, this.canvas, this.labels, this.window);
    this.element = make("section", { id: "timeline" }, make("div", { class: "bar" }, this.threads, this.caption, this.clear), this.strip);
    this.draw = memo(this.paint.bind(this));
    this.listen();
  }

  /** @returns {number[]} what the strip spans */
  get domain() {
    const [{ start, weight }, box] = [this.app.profile.model, this.app.analysis.threadBox];
    return [start[box], start[box] + weight[box]];
  }

  /** What the ends of a range are multiples of, so that no sample is cut in two; 0 for anything. */
  get grain() {
    const { samplesAreExact, samplesPerWeight } = this.app.analysis.units;
    if (samplesAreExact) return Math.round(1 / samplesPerWeight);
    return Number.isInteger(this.app.profile.model.weight[ROOT]) ? 1 : 0;
  }

  update() {
    const { view, analysis, profile: { threads } } = this.app;
    const [start, end] = this.domain;
    const [from, to] = analysis.range ?? this.domain;
    const amount = (/** @type {number} */ weight) => (weight > 0 ? formatWeight(analysis.units, weight) : "0");
    this.threads.value = view.thread;
    this.caption.textContent = view.range
      ? `${amount(from - start)} to ${amount(to - start)}, of ${amount(end - start)}${analysis.units.scale === "time" ? " sampled" : ""}`
      : `Drag over the strip to see a range.${threads.length > 1 && !view.thread ? " The threads lie end to end." : ""}`;
    this.clear.hidden = this.window.hidden = !view.range;
    this.window.style.cssText = `left: ${(100 * (from - start)) / (end - start)}%; width: ${(100 * (to - from)) / (end - start)}%`;
    this.draw(analysis.threadBox, this.strip.clientWidth, devicePixelRatio);
  }

  /**
   * @param {number} zoom
   * @param {number} width
   * @param {number} density
   */
  paint(zoom, width, density) {
    const { model, frames, threads } = this.app.profile;
    const height = this.strip.clientHeight;
    const context = startCanvas(this.canvas, width, height);
    const firstRow = model.depth[zoom];
    const rowCount = Math.min(countVisibleRows(model, zoom, width), STRIP_ROWS_MAX);
    const rowHeight = Math.min(height / rowCount, 8);
    const edges = Array.from({ length: rowCount + 1 }, (_, row) => snapToScreen(height - row * rowHeight));
    /** @type {(box: number, x: number, across: number) => void} */
    const fillBox = (box, x, across) => {
      const row = model.depth[box] - firstRow;
      if (edges[row] === edges[row + 1]) return;
      context.fillStyle = frames.color(model.name[box]);
      context.fillRect(snapToScreen(x), edges[row + 1], Math.max(1 / density, snapToScreen(x + across) - snapToScreen(x)), edges[row] - edges[row + 1]);
    };
    paintRows({ tree: model, zoom, colorsThinBoxes: true }, { width, firstRow, endRow: firstRow + rowCount }, { box: fillBox, run: () => {} });
    const shareOf = (/** @type {number} */ weight) => weight / model.weight[ROOT];
    const labelled = threads.filter((box) => zoom === ROOT && threads.length > 1 && shareOf(model.weight[box]) * width >= THREAD_LABEL_WIDTH_MIN);
    this.labels.replaceChildren(
      ...labelled.map((box) => {
        const style = `left: ${100 * shareOf(model.start[box])}%; width: ${100 * shareOf(model.weight[box])}%`;
        return make("div", { style }, make("span", {}, frames.text(model.name[box])));
      }),
    );
  }

  /**
   * @param {number} one end
   * @param {number} other
   * @returns {Partial<import("../analysis/view.js").View>}
   */
  viewOfRange(one, other) {
    const [{ grain }, [start, end]] = [this, this.domain];
    const snap = (/** @type {number} */ place) => Math.max(start, Math.min(grain ? Math.round(place / grain) * grain : place, end));
    const from = Math.min(snap(Math.min(one, other)), end - grain);
    const to = Math.max(snap(Math.max(one, other)), from + grain);
    return { range: to > from ? `${from},${to}` : "", zoom: "" };
  }

  /** @param {KeyboardEvent} event */
  followKey(event) {
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!direction || event.altKey) return;
    event.preventDefault();
    const { app } = this;
    const [start, end] = this.domain;
    const stride = Math.max(KEY_STEP_SHARE * (end - start), this.grain);
    if (!app.view.range) return app.change(this.viewOfRange(start, start + 5 * stride));
    const [from, to] = app.analysis.range ?? this.domain;
    if (event.shiftKey) return app.adjust(this.viewOfRange(from, Math.max(from + stride, to + direction * stride)));
    const shift = Math.max(start - from, Math.min(direction * stride, end - to));
    return app.adjust(this.viewOfRange(from + shift, to + shift));
  }

  listen() {
    const { app, strip } = this;
    /** @type {number | undefined} */
    let startX;
    const placeAt = (/** @type {number} */ x) => {
      const [{ left, width }, [start, end]] = [strip.getBoundingClientRect(), this.domain];
      return start + ((x - left) / width) * (end - start);
    };
    const dragged = (/** @type {number} */ x) =>
      startX === undefined || Math.abs(x - startX) < DRAG_MIN ? { range: "", zoom: "" } : this.viewOfRange(placeAt(startX), placeAt(x));
    strip.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      startX = event.clientX;
      strip.setPointerCapture(event.pointerId);
    });
    strip.addEventListener("pointermove", (event) => startX === undefined || app.show({ ...app.view, ...dragged(event.clientX) }));
    strip.addEventListener("pointerup", (event) => startX === undefined || app.change(dragged(event.clientX)));
    strip.addEventListener("pointercancel", () => app.show(readView(app.profile)));
    strip.addEventListener("lostpointercapture", () => (startX = undefined));
    strip.addEventListener("keydown", (event) => this.followKey(event));
    this.threads.addEventListener("change", () => app.change({ thread: this.threads.value, range: "", zoom: "" }));
    new ResizeObserver(() => this.update()).observe(strip);
  }
}
