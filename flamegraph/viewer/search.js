import { ROOT } from "./model.js";

/** The frames whose names match a pattern, whether or not they are drawn. */
export class Search {
  /**
   * @param {import("./view-data.js").ViewData} data
   * @param {string} pattern a regular expression; or plain text, if it is not a valid one
   * @param {boolean} ignoresCase
   */
  constructor(data, pattern, ignoresCase) {
    const flags = ignoresCase ? "i" : "";
    let regex;
    try {
      regex = new RegExp(pattern, flags);
      this.isPlainText = false;
    } catch {
      regex = new RegExp(pattern.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), flags);
      this.isPlainText = true;
    }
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
