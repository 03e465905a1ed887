/* The bars around the graph. Each makes its element, and update() brings it in line with the view. */
import { ignoreSecondClicks, refill } from "../viewer/dom.js";
import { fitLabel } from "../viewer/label.js";
import { NO_ANSWER_WORDS } from "../viewer/matcher.js";
import { ROOT } from "../viewer/model.js";
import { formatNumber, formatShare } from "../viewer/units.js";
import { weightsOf } from "../analysis/costs.js";
import { makeTicks } from "../widgets/axis.js";
import { button, icon, iconButton, make, swatch, textField } from "../widgets/elements.js";
import { describeBox } from "./figures.js";
import { pipelineOf } from "../analysis/pipeline.js";
import { pointBelow } from "./popups.js";
import { STEP_WORDS, parseSteps } from "../analysis/steps.js";
import { Switch, Toggle, makeRegexToggle } from "./switch.js";
import { pathTo } from "../analysis/tree.js";

/** @typedef {import("./app.js").App} App */

const CRUMB_COLUMNS = 32;
const CRUMB_WIDTH = 200;
const CRUMB_MENU_ITEMS_MAX = 300;

export class Heading {
  /** @param {App} app */
  constructor(app) {
    this.app = app;
    const { title, summary, subtitle, notes } = app.profile.data;
    /** @type {(name: "about" | "save", word: string, act: (element: HTMLElement) => void) => HTMLElement} */
    const worded = (name, word, act) => button({ class: "quiet", "aria-label": word }, act, icon(name), make("span", { class: "wide" }, word));
    this.save = worded("save", "Save", () => app.openSaveMenu());
    this.theme = iconButton("theme", "Theme", () => app.cycleTheme());
    const actions = [worded("about", "Recording", () => app.showRecording()), this.save, this.theme, iconButton("help", "Help (?)", () => app.showHelp())];
    this.element = make(
      "header",
      { id: "heading" },
      make("div", { class: "words" }, make("h1", { title }, title), make("span", { id: "overall", class: "muted" }, summary)),
      make("div", { class: "actions" }, ...actions),
      subtitle && make("p", { class: "muted", title: subtitle }, subtitle),
      notes.length > 0 && make("p", { id: "notes" }, `Note: ${notes.join(" \u00b7 ")}`),
    );
  }

  update() {
    this.theme.title = `Theme: ${this.app.view.theme}`;
  }
}

class SearchBox {
  /** @param {App} app */
  constructor(app) {
    this.app = app;
    this.field = textField("Search", (search) => {
      app.adjust({ search });
      app.revealGraph();
    });
    this.field.id = "search";
    this.field.addEventListener("keydown", (event) => event.key === "Enter" && app.stepToMatch(event.shiftKey ? -1 : 1));
    this.status = make("span", { id: "matched", class: "muted", role: "status" });
    this.toggles = [new Toggle(app, "case", "match", "Match case (I)", "Aa"), makeRegexToggle(app)];
    this.steppers = [iconButton("previous", "Previous match (N)", () => app.stepToMatch(-1)), iconButton("next", "Next match (n)", () => app.stepToMatch(1))];
    this.element = make("div", { class: "field search" }, icon("search"), this.field, this.status, ...this.toggles.map(({ element }) => element), ...this.steppers);
  }

  describe() {
    const { analysis } = this.app;
    const { search, matches, forward, zoom } = analysis;
    if (!search) return "";
    if (NO_ANSWER_WORDS[search.state]) return NO_ANSWER_WORDS[search.state];
    const sides = forward.sides ? [forward.sides.before, forward.sides.after] : [weightsOf(forward)];
    const shares = sides.map(({ total }) => analysis.matchedShare(total));
    if (analysis.profile.comparison?.isNegated) shares.reverse();
    const how = search.state === "invalid" ? " as text" : "";
    if (!shares.some(Boolean)) return `No match${how}`;
    const place = matches.includes(zoom) ? `${formatNumber(analysis.rankedMatches.indexOf(zoom) + 1)} of ` : "";
    const count = `${place}${formatNumber(matches.length)}${place ? "" : matches.length === 1 ? " place" : " places"}`;
    return `${shares.map(formatShare).join(" \u2192 ")}${how} \u00b7 ${count}`;
  }

  update() {
    const { view, analysis } = this.app;
    if (this.field.value !== view.search) this.field.value = view.search;
    this.status.textContent = this.describe();
    for (const toggle of this.toggles) toggle.update();
    for (const stepper of this.steppers) stepper.hidden = !analysis.matches.length;
  }
}

export class Toolbar {
  /** @param {App} app */
  constructor(app) {
    this.app = app;
    this.side = new Switch(app, "side", "Side of the differential (v)", { before: "Before", after: "After", change: "Change" });
    this.mode = new Switch(app, "mode", "Merged, or in time order (t)", { graph: "Graph", chart: "Chart" });
    this.direction = new Switch(app, "direction", "Merge from the roots or from the leaves (b)", { "top-down": "Top-down", "bottom-up": "Bottom-up" });
    this.shape = new Switch(app, "shape", "Root at the bottom or on top (i)", { flame: "Flame", icicle: "Icicle" });
    this.order = new Switch(app, "order", "Order from the left (w)", { name: "By name", weight: "By weight" });
    this.side.element.hidden = !app.profile.comparison;
    this.mode.element.hidden = !app.profile.hasChart;
    this.search = new SearchBox(app);
    const flipTable = () => app.adjust({ table: app.showsTable ? "hidden" : "shown" });
    this.table = button({ id: "table-toggle", title: "Table of functions (L)" }, flipTable, icon("table"), "Functions");
    const switches = make("div", { class: this.side.element.hidden && this.mode.element.hidden ? "switches" : "switches four" }, ...[this.side, this.mode, this.direction, this.shape, this.order].map(({ element }) => element));
    this.element = make("div", { id: "toolbar" }, switches, make("div", { class: "tools" }, this.search.element, this.table));
  }

  update() {
    const { isChart } = this.app.analysis;
    for (const choice of [this.side, this.mode, this.shape]) choice.update();
    this.direction.update(isChart ? "top-down" : undefined);
    this.order.update(isChart ? "" : undefined);
    this.search.update();
    this.table.setAttribute("aria-pressed", `${this.app.showsTable}`);
  }
}

/** The filters, and the way from the root to the zoomed frame. */
export class Trail {
  /** @param {App} app */
  constructor(app) {
    this.app = app;
    this.steps = make("div", { id: "steps", class: "bar" });
    this.crumbs = make("nav", { id: "crumbs", "aria-label": "Zoom" });
    this.figures = make("span", { id: "zoom-figures", class: "muted" });
    const more = iconButton("more", "Actions on the zoomed frame", (element) => app.openFrameMenu(app.zoomTarget, pointBelow(element)));
    this.axis = make("div", { class: "axis" });
    this.element = make("div", {}, this.steps, make("div", { class: "bar trail" }, this.crumbs, this.figures, more), this.axis);
    ignoreSecondClicks(this.element);
  }

  /** @param {number} box */
  nameOf(box, columns = CRUMB_COLUMNS) {
    const { frames, tree } = this.app.analysis;
    return fitLabel(frames.text(tree.name[box]), frames.brief(tree.name[box]), columns);
  }

  makeCrumbs() {
    const { app } = this;
    const { frames, tree, zoom } = app.analysis;
    const path = pathTo(tree, zoom);
    const room = Math.max(1, Math.floor(this.element.clientWidth / CRUMB_WIDTH) - 1);
    const skipped = path.length > room + 1 || (room === 1 && path.length > 1) ? path.splice(0, path.length - room) : [];
    const crumbs = [ROOT, ...path].map((box) => {
      const attributes = { class: "quiet", title: frames.text(tree.name[box]), "aria-current": `${box === zoom}` };
      return button(attributes, () => app.zoomTo(box), this.nameOf(box));
    });
    const listSkipped = (/** @type {HTMLElement} */ element) => {
      const items = skipped.slice(-CRUMB_MENU_ITEMS_MAX).map((box) => ({ label: this.nameOf(box, 2 * CRUMB_COLUMNS), run: () => app.zoomTo(box) }));
      app.popups.openMenu("", items, pointBelow(element));
    };
    if (skipped.length) crumbs.splice(1, 0, button({ class: "quiet skipped" }, listSkipped, `${formatNumber(skipped.length)} more`));
    return crumbs;
  }

  makeSteps() {
    const { app } = this;
    const { profile, view, total } = app.analysis;
    const steps = parseSteps(view.steps);
    const chips = steps.map((step) => {
      const remove = () => app.setSteps(steps.filter((other) => other !== step));
      const frame = profile.frames.functions[profile.frames.functionByKey.get(step.key) ?? -1]?.frame;
      const name = fitLabel(step.key, frame === undefined ? [] : profile.frames.brief(frame), CRUMB_COLUMNS);
      const words = `${STEP_WORDS.get(step.action)} ${step.key}`.trim();
      return button({ class: "chip", title: `Undo: ${words}` }, remove, `${STEP_WORDS.get(step.action)} `, name && make("b", {}, name), icon("close"));
    });
    const whole = profile.totalOf(view.side);
    return [...chips, make("span", { class: "muted" }, total < whole * (1 - 1e-12) ? `${formatShare(total / whole)} of the profile is left` : "")];
  }

  update() {
    const { analysis, view } = this.app;
    this.steps.hidden = !view.steps;
    if (view.steps) refill(this.steps, this.makeSteps());
    refill(this.crumbs, this.makeCrumbs());
    this.figures.textContent = describeBox(analysis, analysis.tree, analysis.zoom, "total");
    const span = analysis.isClockChart && analysis.range;
    this.axis.hidden = !span;
    if (!span) return;
    this.figures.textContent = `${this.app.describeTracks()}, ${this.figures.textContent}`;
    this.axis.replaceChildren(...makeTicks(span, this.element.clientWidth));
  }
}

export class Footer {
  /** @param {App} app */
  constructor(app) {
    this.app = app;
    this.pipeline = make("code", { id: "pipeline" });
    this.legend = make("div", { id: "key" });
    const copy = iconButton("copy", "Copy the command that gives this view (p)", () => app.copyPipeline());
    this.element = make("footer", { id: "foot" }, make("div", { class: "command" }, copy, this.pipeline), this.legend);
  }

  update() {
    const { analysis } = this.app;
    const pipeline = pipelineOf(analysis);
    if (this.pipeline.textContent !== pipeline) this.pipeline.textContent = this.pipeline.title = pipeline;
    const keys = analysis.forward.sides ? analysis.profile.data.changeLegend : analysis.profile.data.kindLegend;
    const dust = analysis.isChart ? [] : [{ word: "too thin", color: "var(--dust)", classes: "" }];
    refill(this.legend, [...keys, ...dust].map(({ word, color, classes }) => make("span", { class: classes.replace("same", "") }, swatch(color), word)));
  }
}
