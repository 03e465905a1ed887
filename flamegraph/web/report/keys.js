/* The keyboard, and the help that lists it. */
import { ROOT } from "../viewer/model.js";
import { make } from "../widgets/elements.js";
import { switchTo } from "./switch.js";
import { Timeline } from "../timeline/timeline.js";
import { nextChoice } from "../analysis/view.js";

/** @typedef {import("./app.js").App} App */

/**
 * One with nothing to run is only for the help: an element handles that key, or the frame's menu does.
 * @typedef {{ key: string, words: string, run?: (app: App) => void, applies?: (app: App) => boolean }} Binding
 */

/** @type {(field: keyof import("../analysis/view.js").View) => (app: App) => void} */
const cycle = (field) => (app) => switchTo(app, field, nextChoice(app.view, field));

const hasTimes = (/** @type {App} */ app) => Boolean(app.profile.times);

/** @type {Record<string, Binding[]>} */
const BINDINGS = {
  Move: [
    { key: "\u2190 \u2191 \u2193 \u2192", words: "Move in a graph or the table" },
    { key: "Enter", words: "Zoom to the frame, as a click does" },
    { key: "Backspace", words: "Zoom out by a frame", run: (app) => app.zoomTo(app.analysis.tree.parent[app.analysis.zoom]) },
    { key: "0", words: "Zoom out all the way", run: (app) => app.zoomTo(ROOT) },
    { key: "g", words: "Go to the graph", run: (app) => app.goToGraph() },
    { key: "l", words: "Go to the table's filter", run: (app) => app.goToTable() },
    { key: "o", words: "Go to the timeline; arrows move its range, and with Shift its end", run: (app) => app.timeline?.strip.focus(), applies: (app) => app.profile.hasChart },
    { key: "Esc", words: "End the search, the selection, the zoom, the range" },
  ],
  Timeline: [
    { key: "\u2191 \u2193", words: "Move between tracks", applies: hasTimes },
    { key: "Space", words: "Select the track, as a click on its name does", applies: hasTimes },
    { key: "Enter", words: "Open or fold a group of threads", applies: hasTimes },
    { key: "+", words: "Zoom in, as a double click, a pinch or Ctrl and the wheel do", run: ({ timeline }) => timeline instanceof Timeline && timeline.zoomInward(), applies: hasTimes },
    { key: "-", words: "Zoom out; Shift and the wheel pan", run: ({ timeline }) => timeline instanceof Timeline && timeline.scaleWindow(3), applies: hasTimes },
  ],
  "On a frame or function": [
    { key: "m", words: "Open its menu, as a right click does", run: (app) => app.openFrameMenu(app.target, app.targetPoint) },
    { key: "c", words: "Show its callers and callees" },
    { key: "f", words: "Focus: start every stack at it" },
    { key: "h", words: "Hide it; its caller takes its weight" },
    { key: "d", words: "Drop the stacks that hold it" },
    { key: "r R", words: "Merge recursion; cycles too" },
    { key: "y Y", words: "Copy its name; its stack" },
    { key: "u", words: "Undo the last filter", run: (app) => app.undoStep() },
  ],
  View: [
    { key: "b", words: "Top-down or bottom-up", run: cycle("direction"), applies: (app) => !app.analysis.isChart },
    { key: "i", words: "Flame or icicle", run: cycle("shape") },
    { key: "w", words: "By name or by weight", run: cycle("order"), applies: (app) => !app.analysis.isChart },
    { key: "t", words: "Graph, or chart in time order", run: cycle("mode"), applies: (app) => app.profile.hasChart },
    { key: "v", words: "Before, after or change", run: cycle("side"), applies: (app) => Boolean(app.profile.comparison) },
    { key: "L", words: "Show or hide the table", run: (app) => app.toolbar.table.click() },
    { key: "C", words: "The function's calls or its source", run: cycle("tab") },
    { key: "T", words: "Theme", run: (app) => app.cycleTheme() },
  ],
  "Search and share": [
    { key: "/", words: "Search", run: (app) => app.toolbar.search.field.select() },
    { key: "n", words: "Next match", run: (app) => app.stepToMatch(1) },
    { key: "N", words: "Previous match", run: (app) => app.stepToMatch(-1) },
    { key: "I", words: "Match or ignore case", run: cycle("case") },
    { key: "x", words: "Text or regular expression", run: cycle("syntax") },
    { key: "s", words: "Save the view as SVG or folded text", run: (app) => app.openSaveMenu() },
    { key: "p", words: "Copy the command that gives the view", run: (app) => app.copyPipeline() },
    { key: "a", words: "About the recording", run: (app) => app.showRecording() },
    { key: "?", words: "This help", run: (app) => app.showHelp() },
  ],
};

/* Those that act on a frame, and modifiers. */
const KEYS_THAT_KEEP_THE_POINTER = /^([mcfhdrRyY]|Shift|Control|Alt|AltGraph|Meta|CapsLock|ContextMenu)$/;

const HOW_TO_READ =
  "A box is a frame, and lies on its caller. Its width is the weight of all the stacks through it; faint grey is frames too thin to draw. " +
  "The address holds the view, so Back undoes a zoom or a filter, and a link shows what you see.";

/** @param {App} app */
export function makeHelp(app) {
  const groups = Object.entries(BINDINGS).map(([title, bindings]) => {
    const rows = bindings
      .filter(({ applies }) => applies?.(app) ?? true)
      .flatMap(({ key, words }) => [make("dt", {}, ...key.split(" ").map((one) => make("kbd", {}, one))), make("dd", {}, words)]);
    return rows.length > 0 && make("section", {}, make("h3", {}, title), make("dl", {}, ...rows));
  });
  return [make("p", { class: "muted" }, HOW_TO_READ), make("div", { class: "keys" }, ...groups)];
}

/** @param {App} app */
function backOut(app) {
  const { view, table } = app;
  if (document.activeElement === table.filter) {
    app.adjust({ filter: "" });
    table.grid.focus();
  } else if (view.search || document.activeElement === app.toolbar.search.field) {
    app.adjust({ search: "" });
    app.graph.element.focus();
  } else {
    const field = /** @type {const} */ (["function", "zoom", "range", "window", "thread"]).find((name) => view[name]);
    if (field) app.change({ [field]: "" });
  }
}

/**
 * @param {App} app
 * @param {KeyboardEvent} event
 * @returns {(() => void) | undefined}
 */
function findAction(app, event) {
  const { key, target } = event;
  const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  // The browser's own search cannot see into a canvas.
  if (key === "F3" || (key === "f" && isShortcut && !event.altKey)) return () => app.toolbar.search.field.select();
  if (isShortcut) return undefined;
  if (key === "Escape") return () => backOut(app);
  if (target instanceof HTMLInputElement || target instanceof HTMLSelectElement) return undefined;
  // A dialog that has just closed may still have the focus.
  if (key.startsWith("Arrow") && !(target instanceof Element && target.closest("[tabindex]:not(dialog *)"))) return () => app.goToGraph();
  const binding = Object.values(BINDINGS).flat().find((other) => other.key === key && other.run && (other.applies?.(app) ?? true));
  return binding ? () => binding.run?.(app) : app.actionsOn(app.target).find((item) => item.key === key)?.run;
}

/** @param {App} app */
export function listenToKeys(app) {
  document.addEventListener("keydown", (event) => {
    const action = event.defaultPrevented || event.isComposing || app.popups.isModal ? undefined : findAction(app, event);
    if (event.target instanceof HTMLInputElement || !KEYS_THAT_KEEP_THE_POINTER.test(event.key)) app.forgetPointer();
    if (!action) return;
    event.preventDefault();
    action();
  });
}
