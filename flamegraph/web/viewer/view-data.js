import { decodeLines } from "./zlib-base64.js";

/**
 * Sizes are in pixels. flamegraph/svg/page.h explains them.
 * @typedef {object} Geometry
 * @property {number} width if the graph is fluid, the least
 * @property {boolean} isFluid
 * @property {number} margin
 * @property {number} headerHeight
 * @property {number} footerHeight
 * @property {number} cutHeight
 * @property {number} rowHeight
 * @property {number} boxHeight
 * @property {number} baseline
 * @property {number} labelInset
 * @property {number} labelSize
 * @property {number} textSize
 * @property {number} fontWidth a column's width, as a share of the font's size
 * @property {number} screenRows
 * @property {number} leastPixels
 * @property {number} leastShare
 * @property {boolean} showsDust
 * @property {boolean} isInverted
 * @property {boolean} isFullHeight
 */

/**
 * @typedef {object} ViewSettings
 * @property {Geometry} geometry
 * @property {import("./units.js").Units} units
 * @property {number} total the weight that fills the width
 * @property {import("./change.js").Comparison} [comparison] if the profile is a differential
 * @property {number} [whole] in a differential, the weight that is 100%; otherwise that is the total
 * @property {string} nameType
 * @property {boolean} isReversed
 * @property {string[]} kinds the first is that of ordinary frames
 * @property {Record<number, Record<string, string> | undefined>} attributes from --nameattr
 */

const COLOR_LENGTH = "#rrggbb".length;
const MARK_LENGTH = "_[k]".length;

/** What flamegraph/svg/view_data.c writes: settings, and how to show each name. */
export class ViewData {
  /**
   * @param {Uint8Array} bytes
   * @param {import("./model.js").Model} model
   */
  constructor(bytes, model) {
    const lines = decodeLines(bytes);
    /** @type {ViewSettings} */
    this.settings = JSON.parse(lines[0]);
    this.nameColors = lines[1];
    this.boxColors = lines[2];
    this.nameLines = lines.slice(3);
    this.model = model;
  }

  /** @param {number} box */
  color(box) {
    return this.boxColors.slice(COLOR_LENGTH * box, COLOR_LENGTH * (box + 1)) || this.nameColor(this.model.name[box]);
  }

  /** @param {number} name */
  nameColor(name) {
    return this.nameColors.slice(COLOR_LENGTH * name, COLOR_LENGTH * (name + 1));
  }

  /**
   * @param {number} name
   * @returns {string} empty for an ordinary frame
   */
  kind(name) {
    const kind = Number(this.nameLines[name][0]);
    return kind ? this.settings.kinds[kind] : "";
  }

  /** @param {number} name */
  text(name) {
    const line = this.nameLines[name];
    if (line[1] === "=") return this.model.names[name];
    if (line[1] === "-") return this.model.names[name].slice(0, -MARK_LENGTH);
    return line.slice(2).split("\t", 1)[0];
  }

  /**
   * @param {number} name
   * @returns {string[]} the scopes and then the own name, or nothing if the text is all there is
   */
  brief(name) {
    return this.nameLines[name].split("\t").slice(1);
  }
}
