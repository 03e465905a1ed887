import { ROOT } from "./model.js";

/**
 * @param {string} pattern a regular expression; or plain text, if it is not a valid one
 * @param {boolean} ignoresCase
 */
export function compilePattern(pattern, ignoresCase) {
  const flags = ignoresCase ? "i" : "";
  try {
    return { regex: new RegExp(pattern, flags), isPlainText: false };
  } catch {
    return { regex: new RegExp(pattern.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), flags), isPlainText: true };
  }
}

/** The frames whose names match a pattern, whether or not they are drawn. */
export class Search {
  /**
   * @param {Pick<import("./view-data.js").ViewData, "model" | "text">} data
   * @param {string} pattern
   * @param {boolean} ignoresCase
   */
  constructor(data, pattern, ignoresCase) {
    const { regex, isPlainText } = compilePattern(pattern, ignoresCase);
    this.isPlainText = isPlainText;
    this.model = data.model;
    /** 1 for each name that matches, with or without its mark. */
    this.names = new Uint8Array(this.model.names.length + 1);
    this.model.names.forEach((raw, name) => {
      const text = data.text(name);
      this.names[name] = Number(regex.test(text) || (raw !== text && regex.test(raw)));
    });
  }

  /** @param {number} box */
  matches(box) {
    return this.names[this.model.name[box]] === 1;
  }

  /**
   * @param {number} base
   * @returns {number[]} the matches from that box up that lie on no other match
   */
  outermost(base) {
    const found = [];
    for (let box = base; box < this.model.end[base]; box++) {
      if (!this.matches(box) || !this.model.weight[box]) continue;
      found.push(box);
      box = this.model.end[box] - 1;
    }
    return found;
  }

  /**
   * @param {number} base
   * @param {Float64Array} weight for each box
   * @returns {number} the weight of the stacks that have a match from that box up
   */
  weightOn(base, weight = this.model.weight) {
    return this.outermost(base).reduce((sum, box) => sum + weight[box], 0);
  }

  /**
   * Steps through the outermost matches, heaviest first.
   * @param {number} box
   * @param {1 | -1} step
   * @returns {number | undefined}
   */
  after(box, step) {
    const { weight } = this.model;
    const ranked = this.outermost(ROOT).sort((a, b) => weight[b] - weight[a] || a - b);
    const at = ranked.indexOf(box);
    return ranked[at < 0 ? 0 : (at + step + ranked.length) % ranked.length];
  }
}
