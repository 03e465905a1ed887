/* The heap's size over time, as a row above the timeline's tracks. */
import { memo } from "../analysis/analysis.js";
import { formatWeight } from "../viewer/units.js";
import { formatMoment } from "../widgets/axis.js";
import { make, startCanvas, themeColor } from "../widgets/elements.js";

const HEAP_CURVE_HEIGHT = 72;
/* In pixels, above the greatest size. */
const HEAP_CURVE_MARGIN = 6;
const HEAP_FILL_ALPHA = 0.35;
/** @type {import("../viewer/units.js").Units} */
const BYTE_UNITS = { scale: "bytes", word: "bytes", factor: 1, samplesPerWeight: 0, samplesAreExact: false };
/** @type {Record<string, string>} These events have one time each, so a range has all of a process or nothing. */
const MOMENT_OF_EVENT = { "heap-peak": "at the peak", "heap-unfreed": "at the end" };

export class HeapCurve {
  /**
   * @param {string} metaLine
   * @returns {HeapCurve | undefined} if the metadata has the sizes
   */
  static from(metaLine) {
    if (!metaLine.includes('"heap_sizes"')) return undefined;
    const { heap_sizes: text, heap_size_step: step, event } = JSON.parse(metaLine.slice(metaLine.indexOf("{")));
    const sizes = `${text}`.split(",").map(Number);
    return step > 0 && sizes.every((size) => size >= 0 && size < Infinity) ? new HeapCurve(sizes, Number(step), event) : undefined;
  }

  /**
   * @param {number[]} sizes the most bytes in use during each step
   * @param {number} step in ns
   * @param {string} event of the profile's stacks
   */
  constructor(sizes, step, event) {
    this.sizes = sizes;
    this.step = step;
    this.most = this.mostBetween(0, Infinity);
    const moment = MOMENT_OF_EVENT[event];
    this.caveat = moment && `The stacks are those ${moment}. For ranges, use --event-filter heap-allocated`;
    /** What to do, for as long as there is no range. */
    this.hint = this.caveat ?? "Drag over the heap to see what was allocated then";
    this.canvas = make("canvas", { role: "img", "aria-label": `The heap's size over time, up to ${formatWeight(BYTE_UNITS, this.most)}` });
    const title = make("div", { class: "title" }, make("span", {}, "Heap"), make("small", {}, formatWeight(BYTE_UNITS, this.most)));
    this.element = make("div", { id: "heap" }, title, this.canvas);
    this.paintOnce = memo((/** @type {number} */ from, /** @type {number} */ to, /** @type {number} */ width, /** @type {string} */ color, /** @type {number} */ density) => density && this.paint(from, to, width, color));
  }

  /**
   * @param {number} from in ns
   * @param {number} to
   */
  mostBetween(from, to) {
    const first = Math.max(0, Math.min(Math.floor(from / this.step), this.sizes.length - 1));
    return this.sizes.slice(first, Math.max(first + 1, Math.ceil(to / this.step))).reduce((most, size) => Math.max(most, size));
  }

  /**
   * @param {number} from
   * @param {number} to
   * @param {number} width
   * @param {string} color
   */
  paint(from, to, width, color) {
    const context = startCanvas(this.canvas, width, HEAP_CURVE_HEIGHT);
    const [pixel, bottom] = [(to - from) / width, HEAP_CURVE_HEIGHT - 1];
    context.beginPath();
    for (let column = 0; column <= width; column++) {
      const share = this.mostBetween(from + column * pixel, from + (column + 1) * pixel) / Math.max(1, this.most);
      context.lineTo(column, bottom - share * (bottom - HEAP_CURVE_MARGIN));
    }
    Object.assign(context, { strokeStyle: color, fillStyle: color, lineWidth: 1.5, lineJoin: "round", globalAlpha: 1 });
    context.stroke();
    context.lineTo(width, HEAP_CURVE_HEIGHT);
    context.lineTo(0, HEAP_CURVE_HEIGHT);
    context.globalAlpha = HEAP_FILL_ALPHA;
    context.fill();
  }

  /**
   * @param {number[]} span
   * @param {number} width
   */
  draw([from, to], width) {
    if (width > 0) this.paintOnce(from, to, width, themeColor("heap"), devicePixelRatio);
  }

  /**
   * @param {number} moment
   * @param {number} pixel the time that one stands for
   * @returns {HTMLElement[]} for a tooltip
   */
  describeMoment(moment, pixel) {
    return [make("b", {}, "Heap"), make("p", {}, `At ${formatMoment(moment, pixel)}: ${formatWeight(BYTE_UNITS, this.mostBetween(moment, moment + pixel))} in use`)];
  }

  /** @param {number[]} range */
  describeRange(range) {
    const [before, after] = range.map((ns) => formatWeight(BYTE_UNITS, this.mostBetween(ns, ns)));
    return `heap ${before} \u2192 ${after}${this.caveat ? ` \u00b7 ${this.caveat}` : ""}`;
  }
}
