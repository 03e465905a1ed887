import { ROOT } from "./model.js";

/**
 * @param {string} text a frame's, as it is shown
 * @param {string} raw with its mark
 * @returns {string[]} what a search looks in
 */
export function spellFrame(text, raw) {
  return raw === text ? [text] : [text, raw];
}

/** The boxes whose names match, whether or not they are drawn. */
export class Search {
  /**
   * @param {import("./model.js").Model} model
   * @param {import("./matcher.js").Answer} answer
   */
  constructor(model, { names, state }) {
    this.model = model;
    this.names = names;
    this.state = state;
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
