import { fitLabel } from "../viewer/label.js";
import { ROOT } from "../viewer/model.js";
import { formatShare } from "../viewer/units.js";
import { Analysis } from "../analysis/analysis.js";
import { Footer, Heading, Toolbar, Trail } from "./bars.js";
import { FlameCanvas } from "./canvas.js";
import { Drawer } from "./drawer.js";
import { make } from "../widgets/elements.js";
import { describeBox } from "./figures.js";
import { splitFrame } from "../analysis/frames.js";
import { makeHelp } from "./keys.js";
import { MARK_CHOSEN } from "../widgets/picture.js";
import { pipelineOf } from "../analysis/pipeline.js";
import { Popups, pointBelow } from "./popups.js";
import { saveFolded, saveSvg } from "./save.js";
import { STEP_WORDS, formatSteps, parseSteps } from "../analysis/steps.js";
import { FunctionTable } from "./table.js";
import { Overview } from "./overview.js";
import { spanOfBox } from "../analysis/time-chart.js";
import { formatSpan } from "../analysis/times.js";
import { nameOfTrack } from "../analysis/track-rows.js";
import { describeSpan } from "../widgets/axis.js";
import { Timeline } from "../timeline/timeline.js";
import { pathTo } from "../analysis/tree.js";
import { nextChoice, readView, viewAfterTravel, writeView } from "../analysis/view.js";

/** @typedef {import("../analysis/view.js").View} View */
/** @typedef {import("./canvas.js").Point} Point */

/**
 * What an action applies to. A function has a frame, but no stack.
 * @typedef {{ frame: number, box?: number, stack?: () => number[] }} Target
 */

/* As in report.css. Below it, the table takes the place of the graph. */
const WIDE_WINDOW = "(min-width: 860px)";
/* After so many frames in a row that took longer than this, the page follows a drag only when that rests. */
const SLOW_FRAMES_MAX = 3;
const DRAG_FRAME_MS_MAX = 50;
const DRAG_REST_MS = 100;
const TOOLTIP_COLUMNS = 600;
const MENU_TITLE_COLUMNS = 44;

/** Holds the view, and keeps the page and the URL in step with it. */
export class App {
  /** @param {import("../analysis/profile.js").Profile} profile */
  constructor(profile) {
    this.profile = profile;
    this.analysis = new Analysis(profile, readView(profile), () => this.show(this.view));
    this.popups = new Popups();
    /** @type {{ target: Target, near: Point, canvas: FlameCanvas, isByKey: boolean } | undefined} */
    this.pointed = undefined;
    /** @type {Map<string, string>} For each change of the filters and the zoom that it gave, the zoom to go back to. */
    this.zoomsBeforeSteps = new Map();
    this.slowFrames = 0;
    this.restTimer = 0;
    this.heading = new Heading(this);
    this.toolbar = new Toolbar(this);
    this.timeline = profile.times ? new Timeline(this, profile.times) : profile.hasOrder ? new Overview(this) : undefined;
    this.trail = new Trail(this);
    this.graph = this.makeCanvas("graph", "Flame graph", () => this.analysis.isBottomUp, ({ box }) => this.zoomTo(box ?? ROOT));
    this.drawer = new Drawer(this);
    this.table = new FunctionTable(this);
    this.footer = new Footer(this);
    this.stage = make("section", { id: "stage" }, this.trail.element, this.graph.element);
    const main = make("main", {}, this.stage, this.drawer.element, this.table.element);
    const parts = [this.heading, this.toolbar, this.timeline, { element: main }, this.footer, this.popups];
    this.element = make("div", { id: "app" }, ...parts.map((part) => part?.element));
  }

  get view() {
    return this.analysis.view;
  }

  get isWide() {
    return matchMedia(WIDE_WINDOW).matches;
  }

  get showsTable() {
    return this.view.table === "auto" ? this.isWide : this.view.table === "shown";
  }

  start() {
    addEventListener("popstate", () => this.adjust(viewAfterTravel(this.profile, this.view)));
    // Zooming the page, which changes the density, is a resize too.
    addEventListener("resize", () => this.show(this.view));
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.show(this.view));
    this.followDensity();
    this.adjust({});
  }

  /** A window that moves to another screen may keep its size. */
  followDensity() {
    const redraw = () => {
      this.show(this.view);
      this.followDensity();
    };
    matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", redraw, { once: true });
  }

  /** @param {View} view */
  show(view) {
    const started = performance.now();
    clearTimeout(this.restTimer);
    const hadFocus = document.activeElement;
    const isNewlyChosen = view.function !== this.view.function || !this.graph.picture;
    this.analysis.view = view;
    document.documentElement.dataset.theme = view.theme;
    this.table.element.hidden = !this.showsTable;
    this.stage.hidden = this.showsTable && !this.isWide;
    this.drawer.layOut();
    for (const part of [this.heading, this.toolbar, this.timeline, this.trail, this.footer]) part?.update();
    this.graph.element.dataset.none = this.analysis.tree.weight[ROOT] ? "" : "No stack is left in this view";
    this.graph.show(this.pictureWith(this.analysis.chosen), isNewlyChosen ? this.analysis.chosenRow : undefined);
    this.drawer.update();
    if (this.showsTable) this.table.update();
    // What had the focus may have been replaced or hidden, and the keys must go on working.
    if (hadFocus && (!hadFocus.isConnected || hadFocus.closest("[hidden]"))) this.graph.element.focus({ preventScroll: true });
    if (performance.now() - started <= DRAG_FRAME_MS_MAX) this.slowFrames = 0;
  }

  /** @param {Partial<View>} changes of a drag that goes on, which the URL does not keep yet */
  preview(changes) {
    this.analysis.view = { ...this.view, ...changes };
    if (this.slowFrames++ < SLOW_FRAMES_MAX) return this.show(this.view);
    clearTimeout(this.restTimer);
    this.restTimer = setTimeout(() => this.show(this.view), DRAG_REST_MS);
    return this.timeline?.update();
  }

  /** @param {Partial<View>} changes which the Back button undoes */
  change(changes) {
    writeView(this.profile, { ...this.view, ...changes }, true);
    this.show({ ...this.view, ...changes });
  }

  /** @param {Partial<View>} changes too small to be a step for the Back button */
  adjust(changes) {
    writeView(this.profile, { ...this.view, ...changes }, false);
    this.show({ ...this.view, ...changes });
  }

  /**
   * @param {number | undefined} chosen a function
   * @returns {Uint8Array | undefined} as a picture has them
   */
  markFrames(chosen) {
    const { search, frames } = this.analysis;
    if (!search && chosen === undefined) return undefined;
    const marks = new Uint8Array(frames.raw.length);
    if (search) marks.set(search.names.subarray(0, marks.length));
    if (chosen !== undefined) frames.functionOf.forEach((owner, frame) => (marks[frame] ||= owner === chosen ? MARK_CHOSEN : 0));
    return marks;
  }

  /**
   * @param {number | undefined} chosen
   * @returns {import("../widgets/picture.js").Picture}
   */
  pictureWith(chosen) {
    const { profile, tree, zoom, view, isChart } = this.analysis;
    return { profile, tree, zoom, firstRow: 0, isIcicle: view.shape === "icicle", colorsThinBoxes: isChart, marks: this.markFrames(chosen) };
  }

  /**
   * @param {string} id
   * @param {string} label
   * @param {() => boolean} isReversed whether its stacks start at their leaves
   * @param {(target: Target) => void} choose
   */
  makeCanvas(id, label, isReversed, choose) {
    const targetAt = (/** @type {number} */ box) => makeTarget(canvas.picture?.tree ?? this.profile.model, box, isReversed());
    /** @type {FlameCanvas} */
    const canvas = new FlameCanvas(id, label, {
      point: (box, near, isByKey) => {
        const { picture } = canvas;
        this.pointed = box === undefined ? undefined : { target: targetAt(box), near, canvas, isByKey };
        this.popups.showTooltip(picture && box !== undefined ? this.describeFrame(picture, box, isReversed()) : [], near);
        const owner = this.pointed && this.profile.frames.functionOf[this.pointed.target.frame];
        if (isByKey) this.table.reveal(owner);
        this.table.point(owner);
      },
      choose: (box) => choose(targetAt(box)),
      openMenu: (near) => this.openFrameMenu(this.target, near),
    });
    canvas.element.addEventListener("blur", () => canvas.moveCursor(undefined));
    return canvas;
  }

  /**
   * @param {import("../widgets/picture.js").Picture} picture
   * @param {number} box
   * @param {boolean} isReversed
   */
  describeFrame({ tree, zoom }, box, isReversed) {
    const { analysis } = this;
    const { frames } = analysis;
    const frame = tree.name[box];
    const rows = [[tree.origin === undefined ? "Total" : "When", describeBox(analysis, tree, box, "total")]];
    // A reversed stack ends in its outermost caller, so what ends at a box is not its own work.
    if (!isReversed && tree.self[box] && tree.origin === undefined) rows.push(["Self", describeBox(analysis, tree, box, "self")]);
    if (zoom !== ROOT && box > zoom && !tree.sides) {
      rows.push(["Share", `${formatShare(tree.weight[box] / tree.weight[zoom])} of ${fitLabel(frames.text(tree.name[zoom]), frames.brief(tree.name[zoom]), MENU_TITLE_COLUMNS)}`]);
    }
    if (frames.kind(frame)) rows.push(["Kind", frames.kind(frame)]);
    const facts = rows.flatMap(([term, text]) => [make("dt", {}, term), make("dd", {}, text)]);
    return [make("b", {}, fitLabel(frames.text(frame), frames.brief(frame), TOOLTIP_COLUMNS)), make("dl", {}, ...facts)];
  }

  /** @returns {Target} */
  get zoomTarget() {
    const { tree, zoom, isBottomUp } = this.analysis;
    return makeTarget(tree, zoom, isBottomUp);
  }

  /** @returns {Target} */
  get chosenTarget() {
    const { frames, chosen } = this.analysis;
    return chosen === undefined ? this.zoomTarget : { frame: frames.plain(frames.functions[chosen].frame) };
  }

  /** What keys act on: the frame that is pointed at, or else the selected function, or else the zoomed frame. */
  get target() {
    return this.pointed?.target ?? this.chosenTarget;
  }

  /** A reader who has turned to the keyboard does not mean the frame on which the mouse happens to rest. */
  forgetPointer() {
    if (this.pointed && !this.pointed.isByKey) this.pointed.canvas.moveCursor(undefined);
  }

  get targetPoint() {
    return this.pointed?.near ?? pointBelow(this.analysis.chosen === undefined ? this.trail.crumbs : this.drawer.name);
  }

  /** @param {number} box */
  zoomTo(box) {
    if (this.analysis.isClockChart) {
      this.change({ range: box === ROOT ? "" : formatSpan(spanOfBox(this.analysis.tree, box)) });
      return;
    }
    const keepsCursor = this.graph.cursor !== undefined && this.graph.element.matches(":focus-visible");
    this.change({ zoom: this.analysis.zoomFor(box) });
    this.graph.moveCursor(keepsCursor ? this.analysis.zoom : undefined);
    const { frames, tree, zoom } = this.analysis;
    this.table.point(frames.functionOf[tree.name[zoom]]);
  }

  /** @param {1 | -1} step */
  stepToMatch(step) {
    this.analysis.matcher.whenAnswered(() => {
      // A zoom would leave no other match in a chart on the clock, so there the cursor steps.
      const { rankedMatches: matches, zoom, isClockChart } = this.analysis;
      if (!matches.length) return;
      const at = matches.indexOf(isClockChart ? (this.graph.cursor ?? ROOT) : zoom);
      const match = matches[(at < 0 ? Math.min(step, 0) + matches.length : at + step + matches.length) % matches.length];
      if (isClockChart) this.graph.moveCursor(match);
      else this.zoomTo(match);
    });
  }

  /** @param {Target} target */
  select({ frame }) {
    const { frames } = this.profile;
    const owner = frames.functions[frames.functionOf[frame]];
    if (owner) this.change({ function: owner.key });
  }

  /**
   * @param {string} action
   * @param {number} [frame]
   */
  addStep(action, frame) {
    const { frames } = this.profile;
    const key = frame === undefined ? "" : (frames.functions[frames.functionOf[frame]]?.key ?? frames.raw[frame]);
    const done = parseSteps(this.view.steps);
    const last = done[done.length - 1];
    const isRepeat = last?.action === action && last.key === key;
    this.setSteps(isRepeat ? done : [...done, { action, key }], action === "from" ? "" : undefined);
    // A pattern cannot tell a thread from a function, and the page does what pfocus would.
    if (frame !== undefined && !frames.isComm(frame) && frames.raw.some((raw, other) => raw === key && frames.isComm(other))) {
      this.popups.say("A thread has the same name, so the filter applies to it too");
    }
  }

  /**
   * @param {import("../analysis/steps.js").Step[]} list
   * @param {string} [zoom] if not given, it stays on the same frame
   */
  setSteps(list, zoom) {
    const [steps, old] = [formatSteps(list), this.view];
    const keyOf = (/** @type {string[]} */ ...parts) => JSON.stringify([old.mode, old.direction, ...parts]);
    zoom ??= this.zoomsBeforeSteps.get(keyOf(old.steps, old.zoom, steps)) ?? this.analysis.zoomAfter(steps);
    this.zoomsBeforeSteps.set(keyOf(steps, zoom, old.steps), old.zoom);
    this.change({ steps, zoom });
  }

  undoStep() {
    if (this.view.steps) this.setSteps(parseSteps(this.view.steps).slice(0, -1));
  }

  /**
   * @param {Target} target
   * @returns {import("./popups.js").MenuItem[]}
   */
  actionsOn(target) {
    const { frame, stack } = target;
    const { profile, popups } = this;
    const { frames } = profile;
    const merges = [
      { key: "r", label: "Merge recursion", run: () => this.addStep("recursion") },
      { key: "R", label: "Merge cycles too", run: () => this.addStep("cycles") },
    ];
    if (frame === frames.root) return merges;
    const copyStack = () => popups.copy("stack", (stack?.() ?? []).map((step) => frames.raw[step]).join("\n"));
    return [
      ...(frames.functionOf[frame] >= 0 ? [{ key: "c", label: "Show callers and callees", run: () => this.select(target) }] : []),
      { key: "f", label: "Focus on it", run: () => this.addStep("from", frame) },
      { key: "h", label: "Hide it", run: () => this.addStep("hide", frame) },
      { key: "d", label: "Drop its stacks", run: () => this.addStep("drop", frame) },
      ...merges,
      { key: "y", label: "Copy the name", run: () => popups.copy("name", splitFrame(frames.raw[frame]).key) },
      ...(stack ? [{ key: "Y", label: "Copy the stack", run: copyStack }] : []),
    ];
  }

  /**
   * @param {Target} target
   * @param {Point} near
   */
  openFrameMenu(target, near) {
    const { frames } = this.profile;
    this.popups.openMenu(fitLabel(frames.text(target.frame), frames.brief(target.frame), MENU_TITLE_COLUMNS), this.actionsOn(target), near);
  }

  describeTracks() {
    const { tracks } = this.analysis;
    return tracks.length === 1 ? `Thread ${nameOfTrack(tracks[0])}` : `${tracks.length} threads`;
  }

  /** @returns {string[]} what a saved picture must say to be understood without the page */
  describeView() {
    const { analysis, view } = this;
    const { title, subtitle, summary, notes } = this.profile.data;
    const isPart = view.steps || analysis.range;
    const share = formatShare(analysis.total / this.profile.totalOf(view.side));
    const total = isPart ? describeBox(analysis, analysis.forward, ROOT, "total").replace(", 100%", `, ${share} of the run`) : summary;
    const choices = [
      this.profile.comparison && (view.side === "change" ? "Orange: more. Blue: less. Outlined: new. Dashed: removed" : `The run ${view.side}`),
      analysis.isBottomUp && "Merged from the leaves",
      analysis.isChart && "In time order",
      analysis.range && (this.profile.times ? describeSpan(analysis.range) : "A range"),
      this.profile.times && (view.thread || analysis.isChart) && this.describeTracks(),
      ...parseSteps(view.steps).map(({ action, key }) => `${STEP_WORDS.get(action)} ${key}`.trim()),
      view.search && `Search ${view.search}: ${this.toolbar.search.describe()}`,
    ];
    return [title, subtitle, total, notes.join(" \u00b7 "), choices.filter(Boolean).join(" \u00b7 ")].filter(Boolean);
  }

  openSaveMenu() {
    const items = [
      { key: "s", label: "Save the picture as SVG", run: () => saveSvg(this.analysis, this.pictureWith(undefined), this.describeView()) },
      { key: "f", label: "Save the stacks as folded text", run: () => saveFolded(this.analysis) },
      { key: "p", label: "Copy the command for this view", run: () => this.copyPipeline() },
    ];
    this.popups.openMenu("", items, pointBelow(this.heading.save));
  }

  copyPipeline() {
    this.popups.copy("command", pipelineOf(this.analysis));
  }

  cycleTheme() {
    this.adjust({ theme: nextChoice(this.view, "theme") });
    this.popups.say(this.view.theme === "auto" ? "Theme: as the system" : `Theme: ${this.view.theme}`);
  }

  /** In a narrow window, the table may have taken its place. */
  revealGraph() {
    if (this.stage.hidden) this.adjust({ table: "hidden" });
  }

  goToGraph() {
    this.revealGraph();
    const { graph } = this;
    graph.element.focus();
    if (graph.picture && graph.cursor === undefined) graph.moveCursor(graph.boxToward(graph.picture, "ArrowUp"));
  }

  goToTable() {
    if (!this.showsTable) this.adjust({ table: "shown" });
    this.table.filter.select();
  }

  showHelp() {
    this.popups.openDialog("Help", ...makeHelp(this));
  }

  showRecording() {
    const { runs, notes } = this.profile.data;
    const facts = runs.map((run) => new Map(run.facts));
    const terms = new Set(facts.flatMap((run) => [...run.keys()]));
    const sides = runs.length > 1 && make("tr", {}, make("td", {}), make("th", {}, "Before"), make("th", {}, "After"));
    const rows = [...terms].map((term) => make("tr", {}, make("th", { scope: "row" }, term), ...facts.map((run) => make("td", {}, run.get(term) ?? ""))));
    const warnings = notes.length > 0 && make("ul", {}, ...notes.map((note) => make("li", {}, note)));
    this.popups.openDialog("Recording", make("table", { id: "recording" }, sides, ...rows), warnings);
  }
}

/**
 * @param {import("../analysis/tree.js").Tree} tree
 * @param {number} box
 * @param {boolean} isReversed
 * @returns {Target} whose stack has callers first
 */
function makeTarget(tree, box, isReversed) {
  const stack = () => {
    const frames = pathTo(tree, box).map((step) => tree.name[step]);
    return isReversed ? frames.reverse() : frames;
  };
  return { frame: tree.name[box], box, stack };
}
