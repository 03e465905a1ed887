/* The distinct frames of a profile, and the functions that they belong to, as in lib/analysis/costs.c. */

/** @typedef {{ key: string, name: string, mark: string, placeless: string, file: string, line: number }} FrameParts */

/* In place of a function: a thread's name has none, and a marker leaves its self to its caller. */
export const FUNCTION_NONE = -1;
export const FUNCTION_UNSEEN = -2;

export const TAG_LENGTH = 5;

const MARKERS = new Set(["[truncated]", "[estimated]", "[off-cpu]", "[other]"]);
const TAG_DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

/**
 * @param {string} raw
 * @returns {number} where ":file:line" starts, or the text's length
 */
function findPosition(raw) {
  const last = raw[raw.length - 1];
  if (!(last >= "0" && last <= "9")) return raw.length;
  const lineColon = raw.lastIndexOf(":");
  const fileColon = lineColon > 0 ? raw.lastIndexOf(":", lineColon - 1) : -1;
  if (fileColon <= 0 || raw[fileColon - 1] === ":") return raw.length;
  return /^\d*$/.test(raw.slice(fileColon + 1, lineColon)) || /\D/.test(raw.slice(lineColon + 1)) ? raw.length : fileColon;
}

/**
 * As lib/names/frame.c does. The key is the name with its module.
 * @param {string} raw
 * @returns {FrameParts}
 */
export function splitFrame(raw) {
  const placeless = raw.slice(0, findPosition(raw));
  const mark = placeless.endsWith("]") && /^[^]_\[[kjiw01]\]$/.test(placeless.slice(-5)) ? placeless.slice(-4) : "";
  const key = placeless.slice(0, placeless.length - mark.length);
  const tick = key.indexOf("`");
  const name = tick > 0 && tick + 1 < key.length ? key.slice(tick + 1) : key;
  if (placeless.length === raw.length) return { key, name, mark, placeless, file: "", line: 0 };
  const lineColon = raw.lastIndexOf(":");
  return { key, name, mark, placeless, file: raw.slice(placeless.length + 1, lineColon), line: Number(raw.slice(lineColon + 1)) };
}

/**
 * Frames are numbered as the packed profile's names, and then comes the root. Those after it are
 * made in the page, and each looks like a packed one.
 */
export class Frames {
  /**
   * @param {import("../viewer/view-data.js").ViewData} data
   * @param {number[][]} oddNames each a frame that is not UTF-8, and then its bytes
   */
  constructor(data, oddNames) {
    /** @type {Set<number>} the frames that name a thread, a CPU or a label */
    this.comms = new Set();
    this.data = data;
    this.root = data.model.names.length;
    this.raw = [...data.model.names, ""];
    this.oddBytes = new Map(oddNames.map(([frame, ...bytes]) => [frame, Uint8Array.from(bytes)]));
    /** @type {{ like: number, text: string }[]} */
    this.made = [];
    /** @type {number[]} */
    this.functionOf = [];
    /** @type {{ key: string, frame: number }[]} */
    this.functions = [];
    /** @type {Map<string, number>} */
    this.functionByKey = new Map();
    /** @type {Map<string, number> | undefined} */
    this.byRaw = undefined;
    this.findFunctions();
  }

  findFunctions() {
    const parts = this.data.model.names.map(splitFrame);
    // The kernel's read() is not the program's, so it keeps its mark if both are there.
    const hasKernel = parts.some(({ mark }) => mark === "_[k]");
    const userKeys = new Set(hasKernel ? parts.filter(({ mark }) => !mark || mark === "_[j]").map(({ key }) => key) : []);
    this.functionOf = parts.map(({ key, mark }, frame) => {
      if (MARKERS.has(this.raw[frame])) return FUNCTION_UNSEEN;
      if (!key) return FUNCTION_NONE;
      const unique = mark === "_[k]" && userKeys.has(key) ? key + mark : key;
      let found = this.functionByKey.get(unique);
      if (found === undefined) this.functionByKey.set(unique, (found = this.functions.push({ key: unique, frame }) - 1));
      else if (mark !== "_[i]") this.functions[found].frame = frame;
      return found;
    });
    this.functionOf.push(FUNCTION_NONE);
  }

  /**
   * @param {string} raw
   * @param {number} like
   * @param {string} text
   * @param {number} owner its function
   */
  make(raw, like, text, owner) {
    this.made.push({ like: this.packed(like), text });
    this.functionOf.push(owner);
    return this.raw.push(raw) - 1;
  }

  /** @param {string} raw */
  find(raw) {
    if (!this.byRaw) this.byRaw = new Map(this.data.model.names.map((name, frame) => [name, frame]));
    return this.byRaw.get(raw);
  }

  /**
   * Finds or makes a frame.
   * @param {string} raw a marker, or a frame of the same function as `like`
   * @param {number} like
   */
  intern(raw, like) {
    const found = this.find(raw);
    if (found !== undefined) return found;
    const { key, placeless } = splitFrame(raw);
    const text = (key + raw.slice(placeless.length)).replace(/\p{Cc}/gu, "\ufffd");
    const frame = this.make(raw, like, text, MARKERS.has(raw) ? FUNCTION_UNSEEN : this.functionOf[like]);
    this.byRaw?.set(raw, frame);
    return frame;
  }

  /**
   * Gives these boxes frames of their own, since a function may have the same name as a thread.
   * @param {import("../viewer/model.js").Model} model
   * @param {number[]} boxes
   */
  separateComms(model, boxes) {
    /** @type {Map<number, number>} */
    const comms = new Map();
    for (const box of new Set(boxes)) {
      const frame = model.name[box];
      model.name[box] = comms.get(frame) ?? this.make(this.raw[frame], frame, this.text(frame), FUNCTION_NONE);
      comms.set(frame, model.name[box]);
      this.comms.add(model.name[box]);
    }
  }

  /** @param {number} frame */
  isComm(frame) {
    return frame > this.root && this.functionOf[frame] === FUNCTION_NONE;
  }

  /**
   * @param {number} frame
   * @returns {number} the one frame that stands for all of its function's, whatever their lines
   */
  plain(frame) {
    const owner = this.functions[this.functionOf[frame]];
    if (!owner) return frame;
    const { placeless } = splitFrame(this.raw[owner.frame]);
    if (placeless !== this.raw[owner.frame]) owner.frame = this.intern(placeless, owner.frame);
    return owner.frame;
  }

  /** @param {number} frame */
  packed(frame) {
    return frame > this.root ? this.made[frame - this.root - 1].like : frame;
  }

  /** @param {number} frame */
  text(frame) {
    return frame > this.root ? this.made[frame - this.root - 1].text : this.data.text(frame);
  }

  /** @param {number} frame */
  brief(frame) {
    return this.functionOf[frame] === FUNCTION_UNSEEN ? [] : this.data.brief(this.packed(frame));
  }

  /** @param {number} frame */
  kind(frame) {
    if (frame === this.root) return "";
    return this.isComm(frame) ? "thread" : this.data.kind(this.packed(frame));
  }

  /** @param {number} frame */
  color(frame) {
    return this.data.nameColor(this.packed(frame));
  }

  /** @param {number} frame */
  bytes(frame) {
    const like = this.packed(frame);
    return (this.raw[like] === this.raw[frame] && this.oddBytes.get(like)) || new TextEncoder().encode(this.raw[frame]);
  }

  /**
   * @param {number} frame
   * @returns {string} a hash of its text, which names it in a URL even if the report is made again
   */
  tag(frame) {
    const hash = this.hash(frame);
    return Array.from({ length: TAG_LENGTH }, (_, i) => TAG_DIGITS[(hash >>> (6 * i)) & 63]).join("");
  }

  /**
   * Quick to refuse, since a box may have thousands of callees.
   * @param {number} frame
   * @param {string} tag
   */
  hasTag(frame, tag) {
    return TAG_DIGITS[this.hash(frame) & 63] === tag[0] && this.tag(frame) === tag;
  }

  /** @param {number} frame */
  hash(frame) {
    const text = this.oddBytes.get(frame)?.join() ?? this.raw[frame];
    let hash = 0x811c9dc5;
    for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
    return hash ^ (hash >>> 16);
  }
}
