import { changeColor } from "../viewer/change.js";
import { refill, textMeasurer } from "../viewer/dom.js";
import { Matcher, NO_ANSWER_WORDS } from "../viewer/matcher.js";
import { formatNumber, formatShare } from "../viewer/units.js";
import { memo } from "../analysis/analysis.js";
import { button, icon, make, splitter, swatch, textField } from "../widgets/elements.js";
import { formatCell, formatChangeCells } from "./figures.js";
import { fitFrame } from "../widgets/picture.js";
import { makeRegexToggle } from "./switch.js";

/** @typedef {import("../analysis/analysis.js").Analysis["costs"]} Costs */

const TABLE_ROW_HEIGHT = 24;
/* Around a name: padding and the swatch. */
const NAME_MARGINS = 34;

/** The functions, with self and total. Only the rows in view exist. */
export class FunctionTable {
  /** @param {import("./app.js").App} app */
  constructor(app) {
    this.app = app;
    this.filter = textField("Filter functions", (filter) => app.adjust({ filter }));
    this.regex = makeRegexToggle(app);
    const { frames } = app.profile;
    this.matcher = new Matcher((index) => [frames.functions[index].key], () => this.update());
    this.count = make("span", { id: "function-count", class: "muted" });
    this.headers = ["self", "total", "name"].map((sort) => {
      const flip = () => app.adjust({ sort, rows: app.view.sort === sort && app.view.rows === "usual" ? "reversed" : "usual" });
      return make("div", { role: "columnheader", "data-sort": sort }, button({}, flip));
    });
    this.rows = make("div", { class: "rows", role: "rowgroup" });
    const head = make("div", { class: "head", role: "row" }, ...this.headers);
    this.grid = make("div", { id: "function-list", role: "grid", tabindex: 0, "aria-label": "Functions" }, head, this.rows);
    const bar = make("div", { class: "bar" }, make("label", { class: "field" }, icon("search"), this.filter, this.regex.element), this.count);
    this.element = make("section", { id: "functions" }, splitter("Width of the table", "width", "--table-width"), bar, this.grid);
    /** @type {number[]} */
    this.listed = [];
    /** @type {number | undefined} The function of the frame that is pointed at in a graph. */
    this.pointed = undefined;
    /** @type {number | undefined} */
    this.revealed = undefined;
    /** What a full bar stands for. */
    this.largest = { self: 0, total: 0 };
    this.list = memo(this.sortAndFilter.bind(this));
    this.fill = memo(this.fillRows.bind(this));
    this.listen();
  }

  /**
   * @param {Costs} costs
   * @param {"self" | "total"} which
   * @returns {Float64Array} what to sort by: in a view of a change, clear changes come first
   */
  ranks({ before, after }, which) {
    if (!before) return after[which];
    return after[which].map((weight, index) => {
      const { verdict } = this.app.profile.judge(before[which][index], weight);
      const size = Math.abs(weight - before[which][index]);
      return verdict === "grew" || verdict === "shrank" ? size : -1 / size;
    });
  }

  /**
   * @param {Costs} costs
   * @param {string} sort
   * @param {string} rows
   * @param {import("../viewer/matcher.js").Answer | undefined} filter
   */
  sortAndFilter(costs, sort, rows, filter) {
    const { functions } = this.app.profile.frames;
    const listed = [];
    for (let index = 0; index < functions.length; index++) {
      if ((costs.after.total[index] || costs.before?.total[index]) && (!filter || filter.names[index])) listed.push(index);
    }
    const [self, total] = [this.ranks(costs, "self"), this.ranks(costs, "total")];
    const [first, second] = sort === "self" ? [self, total] : [total, self];
    /** @type {(a: number, b: number) => number} */
    const byName = (a, b) => (functions[a].key < functions[b].key ? -1 : 1);
    listed.sort(sort === "name" ? byName : (a, b) => first[b] - first[a] || second[b] - second[a] || byName(a, b));
    const largestOf = (/** @type {Float64Array} */ weights) => weights.reduce((most, weight) => Math.max(most, weight), 0);
    this.largest = { self: largestOf(costs.after.self), total: largestOf(costs.after.total) };
    this.grid.scrollTop = 0;
    this.revealed = undefined;
    return rows === "reversed" ? listed.reverse() : listed;
  }

  update() {
    const { view, analysis } = this.app;
    const { costs, units, chosen } = analysis;
    const filter = this.matcher.match({ text: view.filter, isRegex: view.syntax === "regex", ignoresCase: true }, analysis.frames.functions.length);
    this.listed = this.list(costs, view.sort, view.rows, filter);
    this.regex.update();
    if (this.filter.value !== view.filter) this.filter.value = view.filter;
    this.count.textContent = NO_ANSWER_WORDS[filter?.state ?? "done"] || `${formatNumber(this.listed.length)} function${this.listed.length === 1 ? "" : "s"}`;
    const titles = costs.before ? ["Self change", "Total change", "Function"] : ["Self", "Total", "Function"];
    this.headers.forEach((header, column) => {
      const isAscending = (view.sort === "name") !== (view.rows === "reversed");
      header.children[0].textContent = titles[column];
      header.setAttribute("aria-sort", header.dataset.sort !== view.sort ? "none" : isAscending ? "ascending" : "descending");
    });
    const digits = units.scale === "count" ? formatCell(units, analysis.forward.weight[0]).length : 7;
    this.element.style.setProperty("--amount-width", `${Math.max(digits, 4) + (costs.before ? 1 : 0)}ch`);
    this.element.classList.toggle("changes", Boolean(costs.before));
    this.grid.setAttribute("aria-rowcount", `${this.listed.length + 1}`);
    this.rows.style.height = `${this.listed.length * TABLE_ROW_HEIGHT}px`;
    if (chosen !== this.revealed) this.reveal((this.revealed = chosen));
    this.draw();
  }

  /** @param {number | undefined} index of a function to scroll to */
  reveal(index) {
    const place = index === undefined ? -1 : this.listed.indexOf(index);
    if (place < 0) return;
    const { grid } = this;
    grid.scrollTop = Math.min(place * TABLE_ROW_HEIGHT, Math.max(grid.scrollTop, (place + 2) * TABLE_ROW_HEIGHT - grid.clientHeight + 4));
  }

  /** @param {number | undefined} index */
  point(index) {
    this.pointed = index;
    for (const row of this.rows.children) row.classList.toggle("pointed", row.id === `function-${index}`);
  }

  /**
   * @param {number} index
   * @param {"self" | "total"} which
   */
  makeCell(index, which) {
    const { costs, units, total } = this.app.analysis;
    const weight = costs.after[which][index];
    const change = costs.before && this.app.profile.judge(costs.before[which][index], weight);
    const [amount, share] = change ? formatChangeCells(units, change, which) : [formatCell(units, weight), formatShare(weight / total)];
    const style = `--share: ${change ? 0 : (100 * weight) / (this.largest[which] || 1)}%`;
    const verdict = change ? change.verdict : weight ? "" : "same";
    return make("div", { role: "gridcell", class: `cost ${verdict} ${which === "total" && change?.mark ? "marked" : ""}`, style, title: verdict === "noise" ? "Within sampling noise" : "" }, make("span", {}, amount), make("span", {}, share));
  }

  /**
   * @param {number} place
   * @param {number} nameWidth
   * @param {(text: string) => number} measure
   */
  makeRow(place, nameWidth, measure) {
    const { profile, analysis } = this.app;
    const [{ frames }, { costs }, index] = [profile, analysis, this.listed[place]];
    const frame = frames.plain(frames.functions[index].frame);
    const color = costs.before ? changeColor(profile.judge(costs.before.total[index], costs.after.total[index])) : frames.color(frame);
    const mark = frames.functions[index].key.endsWith("_[k]") ? " (kernel)" : "";
    const label = fitFrame(frames, frame, nameWidth - (mark ? measure(mark) : 0), measure) + mark;
    const name = make("div", { role: "gridcell", class: "name", title: frames.text(frame) + mark }, swatch(color), label);
    const attributes = { id: `function-${index}`, role: "row", "aria-rowindex": place + 2, "aria-selected": `${index === analysis.chosen}` };
    return make("div", { ...attributes, style: `top: ${place * TABLE_ROW_HEIGHT}px` }, this.makeCell(index, "self"), this.makeCell(index, "total"), name);
  }

  draw() {
    const { grid, listed } = this;
    if (!grid.clientHeight) return;
    const first = Math.max(0, Math.floor(grid.scrollTop / TABLE_ROW_HEIGHT) - 2);
    const count = Math.ceil(grid.clientHeight / TABLE_ROW_HEIGHT) + 4;
    this.fill(listed, first, count, this.headers[2].clientWidth - NAME_MARGINS, this.app.analysis.chosen);
  }

  /**
   * @param {number[]} listed
   * @param {number} first
   * @param {number} count
   * @param {number} nameWidth
   * @param {number | undefined} chosen
   */
  fillRows(listed, first, count, nameWidth, chosen) {
    const measure = textMeasurer(this.rows);
    refill(this.rows, listed.slice(first, first + count).map((_, i) => this.makeRow(first + i, nameWidth, measure)));
    this.grid.setAttribute("aria-activedescendant", `function-${chosen}`);
    this.point(this.pointed);
  }

  /** @param {Event} event */
  functionUnder({ target }) {
    const row = target instanceof Element && target.closest("[aria-rowindex]");
    return row ? this.listed[Number(row.getAttribute("aria-rowindex")) - 2] : this.app.analysis.chosen;
  }

  /** @param {KeyboardEvent} event */
  followKey(event) {
    const { app, listed } = this;
    const page = Math.floor(this.grid.clientHeight / TABLE_ROW_HEIGHT) - 2;
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -Infinity, End: Infinity }[event.key];
    if (!step || !listed.length || event.altKey) return;
    event.preventDefault();
    const place = Math.max(0, Math.min(listed.indexOf(app.analysis.chosen ?? -1) + step, listed.length - 1));
    // Back undoes a whole walk through the table at once.
    app[app.view.function ? "adjust" : "change"]({ function: app.profile.frames.functions[listed[place]].key });
  }

  listen() {
    const { app, grid, rows } = this;
    const { frames } = app.profile;
    new ResizeObserver(() => this.draw()).observe(grid);
    grid.addEventListener("scroll", () => this.draw());
    grid.addEventListener("keydown", (event) => this.followKey(event));
    rows.addEventListener("click", (event) => {
      const index = this.functionUnder(event);
      if (index !== undefined) app.change({ function: frames.functions[index].key });
    });
    grid.addEventListener("contextmenu", (event) => {
      const index = this.functionUnder(event);
      if (index === undefined) return;
      event.preventDefault();
      app.openFrameMenu({ frame: frames.plain(frames.functions[index].frame) }, { x: event.clientX, y: event.clientY });
    });
    this.filter.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== "ArrowDown") return;
      event.preventDefault();
      grid.focus();
      this.matcher.whenAnswered(() => this.listed.length && app.change({ function: frames.functions[this.listed[0]].key }));
    });
  }
}
