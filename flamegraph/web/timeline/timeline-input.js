/* Turns the mouse, fingers and keys into changes of the timeline's range and window. */
import { findStretches } from "../analysis/activity.js";
import { formatSpan } from "../analysis/times.js";
import { readView } from "../analysis/view.js";
import { TRACK_HEIGHT } from "./track-picture.js";
import { describeMoment } from "./track-tooltip.js";

/** @typedef {import("./timeline.js").Timeline} Timeline */
/** @typedef {Partial<import("../analysis/view.js").View>} Changes */

/* In pixels: the movement that is no click, and how near an edge takes hold of it. */
const MOUSE_SLOP = 4;
const TOUCH_SLOP = 12;
/* Of the window. */
const KEY_STRIDE_SHARE = 0.02;
const WHEEL_PIXELS_PER_DOUBLING = 140;
/* Browsers limit how often a page may write its address. */
const WHEEL_REST_MS = 200;

/**
 * @param {Timeline} timeline
 * @param {number} x
 * @param {number} slop
 * @returns {{ cursor: string, drag: (x: number) => Changes }} what a drag from there does
 */
function gripAt(timeline, x, slop) {
  const { range, window, pixel } = timeline;
  const held = timeline.timeAt(x);
  /** @type {(cursor: string, fixed: number, offset: number) => ReturnType<typeof gripAt>} */
  const stretchFrom = (cursor, fixed, offset) => ({ cursor, drag: (now) => ({ range: timeline.rangeBetween(fixed, timeline.timeAt(now) + offset) }) });
  if (!range) return stretchFrom("crosshair", held, 0);
  const near = Number(range[1] - held < held - range[0]);
  if (Math.abs(range[near] - held) <= slop * pixel) return stretchFrom("col-resize", range[1 - near], range[near] - held);
  const fillsWindow = range[0] <= window[0] && range[1] >= window[1];
  if (held < range[0] || held > range[1] || fillsWindow) return stretchFrom("crosshair", held, 0);
  return { cursor: "grab", drag: (now) => ({ range: formatSpan(timeline.shiftSpan(range, timeline.snap(timeline.timeAt(now)) - timeline.snap(held))) }) };
}

/**
 * @param {Timeline} timeline
 * @param {import("../report/canvas.js").Point} point
 * @returns {string} the range of the run, wait or gap that is there
 */
function stretchAt(timeline, { x, y }) {
  const { list, window: [start], pixel } = timeline;
  const row = y >= list.element.getBoundingClientRect().top && list.rowAt(y);
  const column = (timeline.timeAt(x) - start) / pixel;
  const stretch = row && findStretches(list.activityOf(row), row.tracks.length === 1).find(({ to }) => column < to);
  return stretch ? timeline.rangeBetween(start + stretch.from * pixel, start + stretch.to * pixel) : "";
}

/**
 * @param {Timeline} timeline
 * @param {import("../report/canvas.js").Point} [point] if not given, nothing is pointed at
 */
function pointAtTrack(timeline, point) {
  const { app, list, plot, hairline } = timeline;
  const row = point && point.y >= list.element.getBoundingClientRect().top && list.rowAt(point.y);
  hairline.hidden = !point;
  if (point) hairline.style.left = `${point.x - plot.getBoundingClientRect().left}px`;
  // Under the tracks, so that it does not hide what the other threads were doing.
  const near = { x: point?.x ?? 0, y: plot.getBoundingClientRect().bottom - 8 };
  const [moment, { heap, pixel }] = [timeline.timeAt(near.x), timeline];
  app.popups.showTooltip(row ? describeMoment(app.profile, row, moment, pixel, heap ? "allocating" : "running") : point && heap ? heap.describeMoment(moment, pixel) : [], near);
}

/**
 * @param {Timeline} timeline
 * @param {number[]} places of two fingers
 * @returns {(places: number[]) => Changes} which keeps the same times under them
 */
function startPinch(timeline, places) {
  const [one, other] = places.map((x) => timeline.timeAt(x));
  return ([first, second]) => {
    const { left, width } = timeline.plot.getBoundingClientRect();
    const pixel = Math.abs(other - one) / Math.max(TOUCH_SLOP, Math.abs(second - first));
    return { window: timeline.windowFrom((one + other) / 2 - ((first + second) / 2 - left) * pixel, width * pixel) };
  };
}

/** @param {Timeline} timeline */
function listenToTimelinePointers(timeline) {
  const { app, strip, plot } = timeline;
  /** @type {Map<number, number>} Where each pointer that is down is now. */
  const places = new Map();
  /** @type {{ x: number, hasMoved: boolean, follow: (places: number[]) => Changes } | undefined} */
  let gesture;
  let [hasDragged, clickedRange] = [false, ""];
  const slopOf = (/** @type {PointerEvent} */ { pointerType }) => (pointerType === "touch" ? TOUCH_SLOP : MOUSE_SLOP);
  const isOnPlot = (/** @type {MouseEvent} */ { clientX }) => {
    const { left, right } = plot.getBoundingClientRect();
    return clientX >= left && clientX < right;
  };
  strip.addEventListener("pointerdown", (event) => {
    if (event.button || !isOnPlot(event) || places.size > 1) return;
    strip.setPointerCapture(event.pointerId);
    places.set(event.pointerId, event.clientX);
    const { drag } = gripAt(timeline, event.clientX, slopOf(event));
    const isPinch = places.size > 1;
    if (isPinch) app.show(readView(app.profile));
    gesture = { x: event.clientX, hasMoved: isPinch, follow: isPinch ? startPinch(timeline, [...places.values()]) : ([x]) => drag(x) };
  });
  strip.addEventListener("pointermove", (event) => {
    if (!gesture || !places.has(event.pointerId)) {
      if (event.pointerType === "touch") return;
      strip.style.cursor = isOnPlot(event) ? gripAt(timeline, event.clientX, MOUSE_SLOP).cursor : "";
      pointAtTrack(timeline, isOnPlot(event) ? { x: event.clientX, y: event.clientY } : undefined);
      return;
    }
    places.set(event.pointerId, event.clientX);
    gesture.hasMoved ||= Math.abs(event.clientX - gesture.x) >= slopOf(event);
    if (!gesture.hasMoved) return;
    pointAtTrack(timeline);
    app.preview(gesture.follow([...places.values()]));
  });
  strip.addEventListener("pointerup", () => {
    hasDragged = Boolean(gesture?.hasMoved);
    if (hasDragged) app.change({});
  });
  strip.addEventListener("click", (event) => {
    const point = { x: event.clientX, y: event.clientY };
    if (hasDragged || !isOnPlot(event) || event.detail !== 1) return;
    clickedRange = gripAt(timeline, point.x, 0).cursor === "grab" ? app.view.range : "";
    app.change({ range: stretchAt(timeline, point) });
    pointAtTrack(timeline, point);
  });
  strip.addEventListener("pointercancel", () => gesture && app.show(readView(app.profile)));
  strip.addEventListener("lostpointercapture", () => {
    gesture = undefined;
    places.clear();
  });
  // What a finger has pointed at stays until the next touch.
  strip.addEventListener("pointerleave", (event) => event.pointerType === "touch" || pointAtTrack(timeline));
  document.addEventListener("pointerdown", () => timeline.hairline.hidden || pointAtTrack(timeline), true);
  strip.addEventListener("blur", () => pointAtTrack(timeline));
  strip.addEventListener("dblclick", (event) => {
    if (!isOnPlot(event)) return;
    // It was aimed at the range that its first click has replaced.
    if (clickedRange) app.adjust({ range: clickedRange });
    pointAtTrack(timeline);
    timeline.zoomInward();
  });
}

/** @param {Timeline} timeline */
function listenToTimelineWheel(timeline) {
  const { app, strip } = timeline;
  let timer = 0;
  const follow = (/** @type {WheelEvent} */ event) => {
    const { deltaX, deltaY } = event;
    const across = Math.abs(deltaX) > Math.abs(deltaY) ? deltaX : event.shiftKey ? deltaY : 0;
    const [from, to] = timeline.window;
    // A pinch on a touchpad comes as the wheel with Ctrl.
    const zooms = event.ctrlKey || event.metaKey;
    if (!zooms && !across) return;
    event.preventDefault();
    pointAtTrack(timeline);
    const window = zooms ? timeline.windowScaled(2 ** (deltaY / WHEEL_PIXELS_PER_DOUBLING), timeline.timeAt(event.clientX)) : timeline.windowFrom(from + across * timeline.pixel, to - from);
    app.preview({ window });
    clearTimeout(timer);
    timer = setTimeout(() => app.adjust({}), WHEEL_REST_MS);
  };
  strip.addEventListener("wheel", follow, { passive: false });
}

/**
 * @param {Timeline} timeline
 * @param {number} direction
 * @param {boolean} movesEnd alone
 */
function stepRange(timeline, direction, movesEnd) {
  const { app, range, window: [start, end] } = timeline;
  const stride = timeline.snap(start + KEY_STRIDE_SHARE * (end - start)) - timeline.snap(start);
  if (!range) return app.change({ range: timeline.rangeBetween(start, start + 5 * stride) });
  const [from, to] = movesEnd ? [range[0], timeline.snap(Math.max(range[0] + stride, range[1] + direction * stride))] : timeline.shiftSpan(range, direction * stride);
  const leading = direction > 0 || movesEnd ? to : from;
  const pan = Math.max(0, leading - end) + Math.min(0, leading - start);
  return app.adjust({ range: formatSpan([from, to]), window: timeline.windowFrom(start + pan, end - start) });
}

/** @param {Timeline} timeline */
function listenToTimelineKeys(timeline) {
  const { strip, list, plot } = timeline;
  const moveCursor = (/** @type {number} */ step) => {
    list.moveCursor(step);
    const [[from, to], [start]] = [timeline.range ?? timeline.window, timeline.window];
    const x = Math.max(0, Math.min(((from + to) / 2 - start) / timeline.pixel, plot.clientWidth));
    pointAtTrack(timeline, { x: plot.getBoundingClientRect().left + x, y: list.sheet.getBoundingClientRect().top + (list.cursor + 0.5) * TRACK_HEIGHT });
  };
  strip.addEventListener("keydown", (event) => {
    const { row } = list.listed[list.cursor];
    const run = {
      ArrowLeft: () => stepRange(timeline, -1, event.shiftKey),
      ArrowRight: () => stepRange(timeline, 1, event.shiftKey),
      ArrowUp: () => moveCursor(-1),
      ArrowDown: () => moveCursor(1),
      " ": () => list.toggleSelected(row),
      Enter: () => list.toggleOpen(row),
    }[event.key];
    pointAtTrack(timeline);
    if (!run || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    run();
  });
}

/** @param {Timeline} timeline */
export function listenToTimeline(timeline) {
  listenToTimelinePointers(timeline);
  listenToTimelineWheel(timeline);
  listenToTimelineKeys(timeline);
}
