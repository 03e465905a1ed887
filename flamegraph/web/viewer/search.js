import { ROOT } from "./model.js";

/**
 * Splits a pattern into alternatives, and each at every ".*" that follows text of a fixed length.
 * @param {string} pattern a valid regular expression with no back reference
 */
function splitAtGaps(pattern) {
  const alternatives = [[""]];
  let [depth, isFixed] = [0, true];
  for (const token of pattern.match(/\\.|\[(?:\\.|[^\]\\])*\]|\.\*\??|./gs) ?? []) {
    const pieces = alternatives[alternatives.length - 1];
    depth += Number(token === "(") - Number(token === ")");
    if (token === "|" && !depth) {
      alternatives.push([""]);
      isFixed = true;
    } else if (token.startsWith(".*") && isFixed) {
      pieces.push("");
    } else {
      pieces[pieces.length - 1] += token;
      isFixed &&= !"*+?{(".includes(token);
    }
  }
  return alternatives;
}

/**
 * A browser takes quadratic time to find that a long name lacks "std::.*alloc". Looking for each
 * piece once, after the piece before it, gives the same answer in linear time.
 * @param {RegExp} regex
 * @returns {Pick<RegExp, "test">}
 */
function matchPieceByPiece(regex) {
  if (!regex.source.includes(".*") || /\\[1-9k]/.test(regex.source)) return regex;
  const alternatives = splitAtGaps(regex.source).map((pieces) => pieces.map((piece) => new RegExp(piece, `${regex.flags}g`)));
  return {
    test: (text) =>
      alternatives.some((pieces) => {
        let at = 0;
        return pieces.every((piece) => {
          piece.lastIndex = at;
          const found = piece.test(text);
          at = piece.lastIndex;
          return found;
        });
      }),
  };
}

/**
 * @param {string} pattern a regular expression; or plain text, if it is not a valid one
 * @param {boolean} ignoresCase
 */
export function compilePattern(pattern, ignoresCase) {
  const flags = ignoresCase ? "i" : "";
  try {
    return { regex: matchPieceByPiece(new RegExp(pattern, flags)), isPlainText: false };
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
