/** @typedef {Record<string, string | number>} Attributes */

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
const HTML_NAMESPACE = "http://www.w3.org/1999/xhtml";
const XLINK_NAMESPACE = "http://www.w3.org/1999/xlink";

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 */
export function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    const text = typeof value === "number" ? `${roundPixels(value)}` : value;
    if (name.startsWith("xlink:")) element.setAttributeNS(XLINK_NAMESPACE, name, text);
    else element.setAttribute(name, text);
  }
  return element;
}

/**
 * Where a click moves things, the second click of a double click would hit what the reader did not aim at.
 * @param {Element} element
 */
export function ignoreSecondClicks(element) {
  element.addEventListener("click", (event) => /** @type {MouseEvent} */ (event).detail > 1 && event.stopImmediatePropagation(), true);
}

/** @param {number} pixels */
export function roundPixels(pixels) {
  return Math.round(pixels * 100) / 100;
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {...(Node | string)} children
 */
export function svgElement(tag, attributes, ...children) {
  const element = document.createElementNS(SVG_NAMESPACE, tag);
  element.append(...children);
  return setAttributes(element, attributes);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {...(Node | string)} children
 */
export function htmlElement(tag, attributes, ...children) {
  const element = document.createElementNS(HTML_NAMESPACE, tag);
  element.append(...children);
  return setAttributes(element, attributes);
}

/**
 * A part of the document. --nameattr can give a box any id, so boxes are never looked at.
 * @param {string} id
 */
export function partOfPage(id) {
  const element = document.querySelector(`:root > #${id}, #header > #${id}, #footer > #${id}`);
  if (!element) throw new Error(`the graph has no #${id}`);
  return element;
}

/**
 * @param {Element} parent
 * @param {Iterable<Element>} children however many
 */
export function refill(parent, children) {
  const fragment = document.createDocumentFragment();
  for (const child of children) fragment.append(child);
  parent.replaceChildren(fragment);
}

/**
 * @param {Element} element
 * @returns {(text: string) => number} the width of a text in that element's font, in pixels
 */
export function textMeasurer(element) {
  const context = /** @type {HTMLCanvasElement} */ (htmlElement("canvas", {})).getContext("2d");
  const { fontWeight, fontSize, fontFamily } = getComputedStyle(element);
  if (!context) return () => 0;
  context.font = `${fontWeight} ${fontSize} ${fontFamily}`;
  context.textRendering = "geometricPrecision";
  return (text) => context.measureText(text).width;
}

/**
 * Asks for shorter and shorter texts until one fits, as a font may be wider than --fontwidth says.
 * @param {(columns: number) => string} makeText
 * @param {number} width
 * @param {number} columnWidth
 * @param {(text: string) => number} measure
 */
export function fitToWidth(makeText, width, columnWidth, measure) {
  for (let columns = Math.floor(width / columnWidth); ; ) {
    const text = makeText(columns);
    const measured = text ? measure(text) : 0;
    if (!text || measured <= width) return text;
    columns = Math.min(columns - 1, Math.floor((columns * width) / measured));
  }
}
