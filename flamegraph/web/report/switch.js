import { button, make } from "../widgets/elements.js";
import { nextChoice } from "../analysis/view.js";

/* A path to a box, or its number, means nothing once one of these has changed. */
const FIELDS_THAT_UNZOOM = ["mode", "direction"];
const FIELDS_OF_THE_GRAPH_ALONE = [...FIELDS_THAT_UNZOOM, "shape", "order"];

/**
 * @param {import("./app.js").App} app
 * @param {keyof import("../analysis/view.js").View} field
 * @param {string} choice
 */
export function switchTo(app, field, choice) {
  if (FIELDS_OF_THE_GRAPH_ALONE.includes(field)) app.revealGraph();
  if (app.view[field] === choice) return;
  if (FIELDS_THAT_UNZOOM.includes(field)) app.change({ [field]: choice, zoom: "" });
  else app.adjust({ [field]: choice });
}

/** One button, for a field of the view that has two choices. */
export class Toggle {
  /**
   * @param {import("./app.js").App} app
   * @param {keyof import("../analysis/view.js").View} field
   * @param {string} pressed the choice for which it is down
   * @param {string} label
   * @param {string} word
   */
  constructor(app, field, pressed, label, word) {
    this.element = button({ class: "quiet", title: label, "aria-label": label }, () => switchTo(app, field, nextChoice(app.view, field)), word);
    this.update = () => this.element.setAttribute("aria-pressed", `${app.view[field] === pressed}`);
  }
}

/** @param {import("./app.js").App} app */
export function makeRegexToggle(app) {
  return new Toggle(app, "syntax", "regex", "Regular expression (x)", ".*");
}

/** A row of buttons, for the choices of one of the view's fields. */
export class Switch {
  /**
   * @param {import("./app.js").App} app
   * @param {keyof import("../analysis/view.js").View} field
   * @param {string} label
   * @param {Record<string, string>} words for each choice
   */
  constructor(app, field, label, words) {
    this.app = app;
    this.field = field;
    this.buttons = Object.entries(words).map(([value, word]) => button({ value }, () => switchTo(app, field, value), word));
    this.element = make("div", { class: "switch", role: "group", "aria-label": label, title: label }, ...this.buttons);
  }

  /** @param {string} [fixed] the choice that holds whatever the view says */
  update(fixed) {
    for (const element of this.buttons) {
      element.setAttribute("aria-pressed", `${element.value === (fixed ?? this.app.view[this.field])}`);
      element.disabled = fixed !== undefined;
    }
  }
}
