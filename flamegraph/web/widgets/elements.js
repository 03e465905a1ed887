/* Small pieces of the page. Text is only ever added as text, never as markup. */
import { htmlElement, svgElement } from "../viewer/dom.js";

/** @typedef {Node | string | false | undefined} Child */

/* Strokes on a grid of 16. */
const ICONS = {
  about: "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5M8 7.5v3.5M8 5v.1",
  close: "M4 4l8 8M12 4l-8 8",
  copy: "M5.5 5.5h8v8h-8zM10.5 5.5v-3h-8v8h3",
  help: "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5M6.2 6.4a1.8 1.8 0 1 1 2.7 1.5q-.9.5-.9 1.2M8 11.3v.1",
  more: "M3 8h.6M7.7 8h.6M12.4 8h.6",
  zoomIn: "M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9M10.3 10.3L14 14M5 7h4M7 5v4",
  zoomOut: "M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9M10.3 10.3L14 14M5 7h4",
  next: "M4 6l4 4l4-4",
  previous: "M4 10l4-4l4 4",
  save: "M8 2v8M4.5 7L8 10.5L11.5 7M2.5 13.5h11",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9M10.3 10.3L14 14",
  table: "M2 3h12v10H2zM9.5 3v10",
  theme: "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5v12.5M9.5 2.5v11M11 3v10M12.5 4v8",
};

/* As of the last drawing: devicePixelRatio is too slow to ask for each box. */
let screenDensity = 1;

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {import("../viewer/dom.js").Attributes} attributes
 * @param {...Child} children
 */
export function make(tag, attributes, ...children) {
  return /** @type {HTMLElementTagNameMap[K]} */ (htmlElement(tag, attributes, ...present(children)));
}

/** @param {Child[]} children */
export function present(children) {
  return /** @type {(Node | string)[]} */ (children.filter(Boolean));
}

/** @param {keyof typeof ICONS} name */
export function icon(name) {
  return svgElement("svg", { class: "icon", viewBox: "0 0 16 16", "aria-hidden": "true" }, svgElement("path", { d: ICONS[name] }));
}

/**
 * @param {import("../viewer/dom.js").Attributes} attributes
 * @param {(element: HTMLButtonElement) => void} act
 * @param {...Child} children
 */
export function button(attributes, act, ...children) {
  const element = make("button", { type: "button", ...attributes }, ...children);
  element.addEventListener("click", () => act(element));
  return element;
}

/**
 * @param {keyof typeof ICONS} name
 * @param {string} label
 * @param {(element: HTMLButtonElement) => void} act
 */
export function iconButton(name, label, act) {
  return button({ class: "quiet", title: label, "aria-label": label }, act, icon(name));
}

/** @param {string} color */
export function swatch(color) {
  return make("i", { class: "swatch", style: `background-color: ${color}` });
}

/**
 * @param {string} label
 * @param {(text: string) => void} change
 */
export function textField(label, change) {
  const field = make("input", { type: "text", placeholder: label, "aria-label": label, spellcheck: "false", autocomplete: "off", autocapitalize: "off" });
  field.addEventListener("input", () => change(field.value));
  return field;
}

/**
 * Sizes a canvas to the screen's own pixels, and clears it.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 * @returns {CanvasRenderingContext2D} which draws in CSS pixels
 */
export function startCanvas(canvas, width, height) {
  screenDensity = devicePixelRatio;
  const [across, down] = [width, height].map((size) => Math.round(size * screenDensity));
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  Object.assign(canvas.style, { width: `${across / screenDensity}px`, height: `${down / screenDensity}px` });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.setTransform(screenDensity, 0, 0, screenDensity, 0, 0);
  context.clearRect(0, 0, width + 1, height + 1);
  return context;
}

/** @param {number} place */
export function snapToScreen(place) {
  return Math.round(place * screenDensity) / screenDensity;
}

/** @param {string} name of a custom property in the style sheet */
export function themeColor(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/**
 * A handle on the left or top edge of a panel, which sets a custom property to the panel's size.
 * @param {string} label
 * @param {"width" | "height"} size
 * @param {string} property
 * @param {HTMLElement} [above] a panel to size instead, at whose bottom edge the handle lies
 */
export function splitter(label, size, property, above) {
  const orientation = size === "width" ? "vertical" : "horizontal";
  const handle = make("div", { class: `splitter ${orientation}`, role: "separator", tabindex: 0, "aria-label": label, "aria-orientation": orientation });
  const bounds = () => /** @type {HTMLElement} */ (above ?? handle.parentElement).getBoundingClientRect();
  const resize = (/** @type {number} */ pixels) => document.body.style.setProperty(property, `${pixels}px`);
  handle.addEventListener("pointerdown", (event) => handle.setPointerCapture(event.pointerId));
  handle.addEventListener("pointermove", ({ pointerId, clientX, clientY }) => {
    if (handle.hasPointerCapture(pointerId)) resize(above ? clientY - bounds().top : size === "width" ? bounds().right - clientX : bounds().bottom - clientY);
  });
  handle.addEventListener("keydown", (event) => {
    if (!event.key.startsWith("Arrow")) return;
    event.preventDefault();
    resize(bounds()[size] + (event.key === "ArrowLeft" || event.key === "ArrowUp" ? 40 : -40) * (above ? -1 : 1));
  });
  return handle;
}
