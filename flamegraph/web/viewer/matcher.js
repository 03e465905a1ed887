/* Which names a query matches. Nothing can interrupt a regular expression, so it runs in a worker. */

/** @typedef {{ text: string, isRegex: boolean, ignoresCase: boolean }} Query */

/**
 * @typedef {object} Answer
 * @property {Uint8Array} names 1 for each name that matches; while pending, as in the answer before
 * @property {"done" | "invalid" | "pending" | "slow"} state an invalid expression is taken as text
 */

/**
 * A text matches if it has all the pieces of one alternative, in order.
 * @typedef {{ alternatives: RegExp[][], spellings: string[][] }} MatchJob
 */

/** What to say in place of a result. */
export const NO_ANSWER_WORDS = { done: "", invalid: "", pending: "Searching\u2026", slow: "Pattern too slow" };

const PATTERN_MS_MAX = 10000;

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
 * @param {Query} query
 * @returns {RegExp[][] | undefined} unless it is no valid expression
 */
function compileAlternatives({ text, ignoresCase }) {
  try {
    const regex = new RegExp(text, ignoresCase ? "gi" : "g");
    if (!text.includes(".*") || /\\[1-9k]/.test(text)) return [[regex]];
    return splitAtGaps(text).map((pieces) => pieces.map((piece) => new RegExp(piece, regex.flags)));
  } catch {
    return undefined;
  }
}

/**
 * The worker's whole program, so it uses nothing outside itself.
 * @param {MatchJob} job
 */
function matchPieces({ alternatives, spellings }) {
  /** @type {(text: string, pieces: RegExp[]) => boolean} */
  const hasPieces = (text, pieces) => {
    let at = 0;
    return pieces.every((piece) => {
      piece.lastIndex = at;
      const found = piece.test(text);
      at = piece.lastIndex;
      return found;
    });
  };
  return Uint8Array.from(spellings, (texts) => Number(texts.some((text) => alternatives.some((pieces) => hasPieces(text, pieces)))));
}

/**
 * @param {Query} query
 * @param {string[][]} spellings
 */
function matchText({ text, ignoresCase }, spellings) {
  const fold = (/** @type {string} */ words) => (ignoresCase ? words.toLowerCase() : words);
  const wanted = fold(text);
  return Uint8Array.from(spellings, (texts) => Number(texts.some((name) => fold(name).includes(wanted))));
}

/** Answers one query at a time. A new one ends the work on the last. */
export class Matcher {
  /**
   * @param {(name: number) => string[]} spell the texts in which to look for a name
   * @param {() => void} onAnswer called when a pending answer has been replaced
   */
  constructor(spell, onAnswer) {
    this.spell = spell;
    this.onAnswer = onAnswer;
    this.asked = "";
    /** @type {Answer} */
    this.answer = { names: new Uint8Array(0), state: "done" };
    /** @type {(() => void) | undefined} To do once the pending answer has come. */
    this.deferred = undefined;
    this.stop = () => {};
  }

  /**
   * @param {Query} query
   * @param {number} count of the names
   * @returns {Answer | undefined} the same object until there is news; nothing if the query is empty
   */
  match(query, count) {
    const asked = JSON.stringify([query, count]);
    if (asked !== this.asked) {
      this.asked = asked;
      this.deferred = undefined;
      this.stop();
      const spellings = Array.from({ length: query.text ? count : 0 }, (_, name) => this.spell(name));
      const isRegex = query.isRegex && query.text !== "";
      const alternatives = isRegex && compileAlternatives(query);
      if (alternatives) this.startWorker({ alternatives, spellings });
      else this.answer = { names: matchText(query, spellings), state: isRegex ? "invalid" : "done" };
    }
    return query.text ? this.answer : undefined;
  }

  /** @param {MatchJob} job */
  startWorker(job) {
    const url = URL.createObjectURL(new Blob([`onmessage = ({ data }) => postMessage((${matchPieces})(data));`], { type: "text/javascript" }));
    const worker = new Worker(url);
    const finish = (/** @type {Answer} */ answer) => {
      const { deferred } = this;
      this.stop();
      this.answer = answer;
      this.onAnswer();
      deferred?.();
    };
    const timer = setTimeout(() => finish({ names: new Uint8Array(0), state: "slow" }), PATTERN_MS_MAX);
    this.stop = () => {
      clearTimeout(timer);
      worker.onmessage = worker.onerror = null;
      worker.terminate();
      URL.revokeObjectURL(url);
    };
    worker.onmessage = ({ data }) => finish({ names: data, state: "done" });
    // A server's policy may allow the page's script, and forbid workers.
    worker.onerror = () => finish({ names: matchPieces(job), state: "done" });
    worker.postMessage(job);
    this.answer = { names: this.answer.names, state: "pending" };
  }

  /** @param {() => void} act what needs the answer, such as Enter straight after typing */
  whenAnswered(act) {
    if (this.answer.state === "pending") this.deferred = act;
    else act();
  }
}
