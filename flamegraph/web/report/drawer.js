import { ignoreSecondClicks, refill, textMeasurer } from "../viewer/dom.js";
import { fitLabel } from "../viewer/label.js";
import { ROOT } from "../viewer/model.js";
import { formatShare } from "../viewer/units.js";
import { memo } from "../analysis/analysis.js";
import { button, iconButton, make, splitter } from "../widgets/elements.js";
import { describeWeight } from "./figures.js";
import { makeListing } from "./listing.js";
import { ROW_HEIGHT, fitFrame, lookOf } from "../widgets/picture.js";
import { pointBelow } from "./popups.js";
import { Switch } from "./switch.js";

/* The box of the function itself, in both of its trees. */
const CHOSEN_BOX = ROOT + 1;
const INNER_CALLERS_MAX = 30;
const INNER_CALLER_COLUMNS = 32;

/**
 * Leaves the room that one half does not need to the other.
 * @param {HTMLElement} element
 * @param {import("../analysis/tree.js").Tree} tree
 * @param {string} none what to say if it is empty
 */
function fitToRows(element, { depth }, none) {
  const rowCount = depth.reduce((most, row) => Math.max(most, row), 0) - depth[CHOSEN_BOX];
  element.dataset.none = rowCount ? "" : none;
  element.style.maxHeight = `${(Math.max(rowCount, 1) + 1) * ROW_HEIGHT}px`;
}

/** The selected function: its callers above and its callees below, or its lines. */
export class Drawer {
  /** @param {import("./app.js").App} app */
  constructor(app) {
    this.app = app;
    const select = (/** @type {import("./app.js").Target} */ target) => app.select(target);
    this.callers = app.makeCanvas("callers", "Callers", () => true, select);
    this.callees = app.makeCanvas("callees", "Callees", () => false, select);
    this.name = make("h2", { id: "function-name" });
    this.figures = make("div", { id: "function-figures" });
    this.tabs = new Switch(app, "tab", "What to show of the function", { calls: "Callers and callees", source: "Source" });
    this.calls = make("div", { id: "calls" }, make("h3", {}, "Callers"), this.callers.element, this.figures, make("h3", {}, "Callees"), this.callees.element);
    this.recursion = make("div", { id: "recursion", class: "bar" });
    ignoreSecondClicks(this.recursion);
    this.fillRecursion = memo(this.listInnerCallers.bind(this));
    this.listing = make("div", { id: "listing", tabindex: 0, role: "region", "aria-label": "Source" });
    this.absence = make("p", { class: "empty" }, "No stack of this view holds the function.");
    const more = iconButton("more", "Actions on the function", (element) => app.openFrameMenu(app.chosenTarget, pointBelow(element)));
    const close = iconButton("close", "Close the function (Esc)", () => app.change({ function: "" }));
    const bar = make("div", { class: "bar" }, this.name, this.tabs.element, more, close);
    const handle = splitter("Height of the function's panel", "height", "--drawer-height");
    this.element = make("section", { id: "drawer", hidden: "" }, handle, bar, this.recursion, this.calls, this.listing, this.absence);
    this.fillListing = memo((/** @type {number} */ chosen, /** @type {unknown} */ tree) => {
      refill(this.listing, makeListing(app.analysis, chosen));
      const hottest = this.listing.querySelector(".hottest");
      this.listing.scrollTop = hottest instanceof HTMLElement ? hottest.offsetTop - this.listing.clientHeight / 2 : 0;
      return tree;
    });
  }

  /** Takes its room, which must come before anything is drawn. */
  layOut() {
    const { view, analysis } = this.app;
    const { chosen, costs } = analysis;
    const isPresent = chosen !== undefined && (costs.after.total[chosen] || costs.before?.total[chosen]);
    this.element.hidden = chosen === undefined;
    this.calls.hidden = !isPresent || view.tab !== "calls";
    this.recursion.hidden = this.calls.hidden || !analysis.callsOf(Number(chosen)).innerCallers.length;
    this.listing.hidden = !isPresent || view.tab !== "source";
    this.absence.hidden = Boolean(isPresent);
    this.tabs.update();
  }

  update() {
    const { analysis, profile, chosenTarget } = this.app;
    const { chosen } = analysis;
    if (chosen === undefined) return;
    this.name.title = profile.frames.text(chosenTarget.frame);
    this.name.textContent = fitFrame(profile.frames, chosenTarget.frame, this.name.clientWidth, textMeasurer(this.name));
    if (!this.listing.hidden) this.fillListing(chosen, analysis.forward);
    if (!this.calls.hidden) this.showCalls(chosen);
  }

  /**
   * A graph has room for each stack only once, so these callers are not in it.
   * @param {{ caller: number, total: number }[]} callers
   */
  listInnerCallers(callers) {
    const { app } = this;
    const { frames, total: whole } = app.analysis;
    const links = callers.slice(0, INNER_CALLERS_MAX).map(({ caller, total }) => {
      const frame = frames.plain(frames.functions[caller].frame);
      const label = fitLabel(frames.text(frame), frames.brief(frame), INNER_CALLER_COLUMNS);
      return button({ class: "quiet", title: frames.text(frame) }, () => app.select({ frame }), make("b", {}, label), ` ${formatShare(total / whole)}`);
    });
    const rest = callers.length > links.length ? [`and ${callers.length - links.length} more`] : [];
    this.recursion.replaceChildren("Its outermost call is drawn. It recurses from", ...links, ...rest);
    this.recursion.scrollLeft = 0;
  }

  /** @param {number} chosen */
  showCalls(chosen) {
    const { analysis, profile } = this.app;
    const { callers, callees, innerCallers } = analysis.callsOf(chosen);
    this.fillRecursion(innerCallers);
    const common = { profile, zoom: CHOSEN_BOX, firstRow: CHOSEN_BOX + 1, marks: this.app.markFrames(undefined) };
    const figure = (/** @type {"self" | "total"} */ which) => describeWeight(analysis, analysis.costs, chosen, which);
    this.figures.textContent = this.figures.title = `Total ${figure("total")} \u00b7 Self ${figure("self")}`;
    this.figures.style.background = lookOf({ ...common, tree: callees, isIcicle: true, marks: undefined }, CHOSEN_BOX).fill;
    fitToRows(this.callers.element, callers, "No callers");
    fitToRows(this.callees.element, callees, "No callees");
    this.callers.show({ ...common, tree: callers, isIcicle: false });
    this.callees.show({ ...common, tree: callees, isIcicle: true });
  }
}
