import { fitToWidth, htmlElement, partOfPage, setAttributes, svgElement, textMeasurer } from "./dom.js";
import { shorten } from "./label.js";

const HINT = "Click a frame to zoom \u00b7 / to search \u00b7 ? for all keys";
const KEYS = [
  ["Click, Enter", "zoom to a frame, or into a cut tower"],
  ["Arrows", "move between frames"],
  ["Backspace, 0", "zoom out by a frame, or all the way"],
  ["/, Ctrl-F, F3", "search; Up or Down returns to the graph"],
  ["x", "search for text, or by regular expression"],
  ["i, Ctrl-I", "match case, or ignore it"],
  ["n, N", "zoom to the next match, or the previous"],
  ["h", "draw towers whole, or cut them"],
  ["Esc", "end the search, and then the zoom"],
];
const TEXT_GAP = 12;
/* The header is drawn after the graph, and Tab must reach it first. */
const CONTROL_TAB_INDEX = 1;

/** A line of text that is cut to the room it has. */
class FittedText {
  /**
   * @param {string} id
   * @param {number} fontWidth
   */
  constructor(id, fontWidth) {
    this.element = partOfPage(id);
    this.original = this.element.textContent ?? "";
    this.measure = textMeasurer(this.element);
    this.columnWidth = parseFloat(getComputedStyle(this.element).fontSize) * fontWidth;
  }

  /**
   * @param {number} right where it must end
   * @param {(columns: number) => string} makeText
   */
  fit(right, makeText = (columns) => shorten(this.original, columns)) {
    const width = right - Number(this.element.getAttribute("x"));
    this.element.textContent = fitToWidth(makeText, width, this.columnWidth, this.measure);
  }
}

/**
 * @param {string} id
 * @param {string} label
 * @param {string} title
 */
function makeButton(id, label, title) {
  return htmlElement("button", { id, title, "aria-label": title, tabindex: CONTROL_TAB_INDEX }, label);
}

/** The header and the footer, which stay in view while the graph scrolls. */
export class Controls {
  /** @param {import("./view-data.js").Geometry} geometry */
  constructor(geometry) {
    this.geometry = geometry;
    this.width = 0;
    this.header = partOfPage("header");
    this.footer = partOfPage("footer");
    this.legend = /** @type {SVGGElement} */ (partOfPage("legend"));
    const legendBox = this.legend.getBBox();
    this.legendWidth = legendBox.x + legendBox.width;
    this.headings = ["title", "summary"].map((id) => new FittedText(id, geometry.fontWidth));
    this.details = new FittedText("details", geometry.fontWidth);

    this.matched = htmlElement("output", { id: "matched" });
    const searchAttributes = { id: "search", placeholder: "Search", "aria-label": "Search", tabindex: CONTROL_TAB_INDEX };
    this.search = /** @type {HTMLInputElement} */ (htmlElement("input", searchAttributes));
    this.search.spellcheck = false;
    this.matchCase = makeButton("matchcase", "Aa", "Match case (i)");
    this.regex = makeButton("regex", ".*", "Regular expression (x)");
    this.fullHeight = makeButton("fullheight", "\u2195", "Draw towers whole (h)");
    this.unzoom = makeButton("unzoom", "Reset zoom", "Reset zoom (0)");
    this.showHelp = makeButton("showhelp", "?", "Show the keys (?)");
    const row = [this.matched, this.search, this.matchCase, this.regex, this.unzoom, this.fullHeight, this.showHelp];
    const rowHeight = Math.ceil(geometry.textSize) + 11;
    this.bar = svgElement("foreignObject", { y: 6, height: rowHeight, "pointer-events": "none" });
    this.bar.append(htmlElement("div", { id: "controls" }, ...row));

    const keys = KEYS.flatMap(([key, use]) => [htmlElement("b", {}, key), htmlElement("span", {}, use)]);
    this.helpSize = { width: 40 * geometry.textSize, height: 20 * geometry.textSize };
    this.help = svgElement("foreignObject", { y: rowHeight + 10, ...this.helpSize });
    this.help.append(htmlElement("div", { id: "help" }, ...keys));

    this.headerBacking = svgElement("rect", { class: "backing", width: "100%", height: geometry.headerHeight });
    this.footerBacking = svgElement("rect", { class: "backing", width: "100%", height: geometry.footerHeight });
    this.header.prepend(this.headerBacking);
    this.footer.prepend(this.footerBacking);
    this.header.append(this.bar);
  }

  get showsHelp() {
    return this.help.isConnected;
  }

  /** @returns {number} the height that the page needs for the controls alone */
  get leastHeight() {
    return this.showsHelp ? Number(this.help.getAttribute("y")) + this.helpSize.height + this.geometry.footerHeight : 0;
  }

  toggleHelp() {
    if (this.showsHelp) this.help.remove();
    else this.header.append(this.help);
  }

  /**
   * @param {number} width of the page
   * @param {import("./address.js").View} view
   * @param {string} matched
   */
  update(width, view, matched) {
    const right = width - this.geometry.margin;
    this.width = width;
    this.matched.textContent = matched;
    if (this.search.value !== view.pattern) this.search.value = view.pattern;
    this.unzoom.hidden = !view.zoom;
    setAttributes(this.matchCase, { "aria-pressed": `${!view.ignoresCase}` });
    setAttributes(this.regex, { "aria-pressed": `${view.isRegex}` });
    setAttributes(this.fullHeight, { "aria-pressed": `${view.togglesHeight !== this.geometry.isFullHeight}` });
    setAttributes(this.bar, { width: right });
    setAttributes(this.help, { x: right - this.helpSize.width });
    setAttributes(this.legend, { transform: `translate(${right - this.legendWidth})` });
    for (const heading of this.headings) heading.fit(this.matched.offsetLeft - TEXT_GAP);
  }

  /** @param {(columns: number) => string} [makeText] if not given, the footer shows a hint */
  showDetails(makeText) {
    const right = this.width - this.geometry.margin;
    this.details.element.classList.toggle("active", Boolean(makeText));
    setAttributes(this.legend, { visibility: makeText ? "hidden" : "visible" });
    if (makeText) this.details.fit(right, makeText);
    else this.details.fit(right - this.legendWidth, (columns) => shorten(HINT, columns));
  }

  /**
   * @param {number} top of the part of the page that is in view
   * @param {number} bottom
   * @param {number} height of the whole page
   */
  follow(top, bottom, height) {
    const footerTop = Math.min(bottom, height) - this.geometry.footerHeight;
    setAttributes(this.header, { transform: `translate(0 ${top})` });
    setAttributes(this.footer, { transform: `translate(0 ${footerTop})` });
    setAttributes(this.headerBacking, { visibility: top > 0 ? "visible" : "hidden" });
    setAttributes(this.footerBacking, { visibility: bottom < height ? "visible" : "hidden" });
  }
}
