/* What floats above the page: the tooltip, menus, dialogs and brief messages. */
import { button, iconButton, make, present } from "../widgets/elements.js";

/** @typedef {{ label: string, key?: string, run: () => void }} MenuItem */

const WINDOW_MARGIN = 6;
const MESSAGE_MS = 2500;

/**
 * Puts an element below and right of a point, or wherever else it fits.
 * @param {HTMLElement} element
 * @param {import("./canvas.js").Point} point
 * @param {number} gap
 */
function placeNear(element, { x, y }, gap) {
  element.style.left = element.style.top = "0";
  const { width, height } = element.getBoundingClientRect();
  const { clientWidth, clientHeight } = document.documentElement;
  const top = y + gap + height + WINDOW_MARGIN > clientHeight ? y - gap - height : y + gap;
  element.style.left = `${Math.max(WINDOW_MARGIN, Math.min(x + gap, clientWidth - width - WINDOW_MARGIN))}px`;
  element.style.top = `${Math.max(WINDOW_MARGIN, top)}px`;
}

/** @param {Element} element */
export function pointBelow(element) {
  const { left, bottom } = element.getBoundingClientRect();
  return { x: left, y: bottom + 2 };
}

export class Popups {
  constructor() {
    this.tooltip = make("div", { id: "tooltip", role: "status", hidden: "" });
    this.message = make("div", { id: "message", role: "alert", hidden: "" });
    this.element = make("div", {}, this.tooltip, this.message);
    this.messageTimer = 0;
  }

  get isModal() {
    return Boolean(this.element.querySelector("dialog[open]"));
  }

  /**
   * @param {import("../widgets/elements.js").Child[]} contents none hides it
   * @param {import("./canvas.js").Point} near
   */
  showTooltip(contents, near) {
    this.tooltip.replaceChildren(...present(contents));
    this.tooltip.hidden = !contents.length;
    if (contents.length) placeNear(this.tooltip, near, 14);
  }

  /** @param {string} text */
  say(text) {
    Object.assign(this.message, { textContent: text, hidden: false });
    clearTimeout(this.messageTimer);
    this.messageTimer = setTimeout(() => (this.message.hidden = true), MESSAGE_MS);
  }

  /** @param {HTMLDialogElement} dialog which Esc or a click outside closes, and the focus returns from */
  open(dialog) {
    this.tooltip.hidden = true;
    dialog.addEventListener("close", () => dialog.remove());
    dialog.addEventListener("pointerdown", (event) => event.target === dialog && dialog.close());
    this.element.append(dialog);
    dialog.showModal();
  }

  /**
   * @param {string} title
   * @param {...import("../widgets/elements.js").Child} contents
   */
  openDialog(title, ...contents) {
    const heading = make("header", {}, make("h2", {}, title), iconButton("close", "Close", () => dialog.close()));
    const dialog = make("dialog", { class: "panel", "aria-label": title }, make("div", { tabindex: -1, autofocus: "" }, heading, ...contents));
    this.open(dialog);
  }

  /**
   * @param {string} title may be empty
   * @param {MenuItem[]} items
   * @param {import("./canvas.js").Point} near
   */
  openMenu(title, items, near) {
    const pick = (/** @type {MenuItem} */ item) => {
      dialog.close();
      item.run();
    };
    const buttons = items.map((item) =>
      button({ role: "menuitem" }, () => pick(item), make("span", {}, item.label), item.key && make("kbd", { "aria-hidden": "true" }, item.key)),
    );
    const list = make("div", { role: "menu" }, title && make("p", {}, title));
    for (const element of buttons) list.append(element);
    const dialog = make("dialog", { class: "menu" }, list);
    dialog.addEventListener("keydown", (event) => {
      const step = { ArrowDown: 1, ArrowUp: buttons.length - 1 }[event.key];
      const item = items.find(({ key }) => key === event.key);
      if (step) buttons[(buttons.findIndex((other) => other === document.activeElement) + step) % buttons.length].focus();
      else if (item && !event.ctrlKey && !event.metaKey) pick(item);
      else return;
      event.preventDefault();
    });
    this.open(dialog);
    placeNear(dialog, near, 0);
  }

  /**
   * @param {string} what
   * @param {string} text
   */
  async copy(what, text) {
    try {
      await navigator.clipboard.writeText(text);
    } catch {
      // A page that came by plain HTTP has only the old way.
      const fill = (/** @type {ClipboardEvent} */ event) => {
        event.clipboardData?.setData("text/plain", text);
        event.preventDefault();
      };
      document.addEventListener("copy", fill);
      const isCopied = document.execCommand("copy");
      document.removeEventListener("copy", fill);
      if (!isCopied) return this.openDialog(`The browser would not copy the ${what}`, make("pre", {}, text));
    }
    return this.say(`Copied the ${what}`);
  }
}
