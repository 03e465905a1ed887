import { judgeChange } from "../viewer/change.js";
import { ROOT, readPacked } from "../viewer/model.js";
import { ViewData } from "../viewer/view-data.js";
import { Frames } from "./frames.js";
import { readTimes } from "./times.js";
import { calleesOf, loadsOf } from "./tree.js";

/**
 * A recording, or one side of a differential.
 * @typedef {object} Run
 * @property {string} metaLine with its newline, or empty
 * @property {import("../viewer/units.js").Units} units
 * @property {[string, string][]} facts what the panel on the recording says
 */

/** @typedef {{ word: string, color: string, classes: string }} LegendKey */
/** @typedef {{ file: string, problem: string, lines: Record<number, string | undefined> }} Excerpt */

/**
 * What data.c writes.
 * @typedef {object} ReportData
 * @property {string} title
 * @property {string} subtitle
 * @property {string} summary
 * @property {string[]} notes
 * @property {Partial<import("./view.js").View>} firstView
 * @property {string[]} unitOptions those of pflame that said what the weights mean
 * @property {string} metaLine
 * @property {Run[]} runs one; or before and after
 * @property {boolean} isInTimeOrder
 * @property {number[]} commBoxes
 * @property {number[][]} oddNames
 * @property {LegendKey[]} kindLegend
 * @property {LegendKey[]} changeLegend
 * @property {string} searchColor
 * @property {Excerpt[]} [sources]
 */

/** All that the file holds. It never changes, except that frames may be added. */
export class Profile {
  /**
   * @param {Uint8Array} packed
   * @param {Uint8Array} view
   * @param {Uint8Array} report
   */
  constructor(packed, view, report) {
    /** @type {ReportData} */
    this.data = JSON.parse(new TextDecoder().decode(report));
    const { model, leaves, times } = readPacked(packed);
    /** The stacks as they were given: merged and by name, or in time order. */
    this.model = model;
    this.leaves = leaves;
    this.times = times && readTimes(times);
    this.frames = new Frames(new ViewData(view, this.model), this.data.oddNames);
    this.frames.separateComms(this.model, this.data.commBoxes);
    this.comparison = this.frames.data.settings.comparison;
    this.hasOrder = this.data.isInTimeOrder && !this.comparison;
    this.hasChart = this.hasOrder || Boolean(times);
    /** Boxes of the model. */
    this.threads = this.hasOrder ? this.findThreads() : [];
  }

  /** Each thread's samples are together, so roots that keep coming back are not threads. */
  findThreads() {
    const roots = calleesOf(this.model, ROOT);
    const frames = new Set(roots.map((box) => this.model.name[box]));
    return roots.length <= 2 * frames.size || [...frames].every((frame) => this.frames.isComm(frame)) ? roots : [];
  }

  /**
   * @param {string} side
   * @returns {boolean} whether it is a differential's first column. A change is drawn to the second.
   */
  isFirstColumn(side) {
    return this.comparison !== undefined && side === (this.comparison.isNegated ? "after" : "before");
  }

  /** @param {string} side */
  run(side) {
    const isBefore = side === "before" || (side === "change" && this.comparison?.isNegated);
    return this.data.runs[isBefore ? 0 : this.data.runs.length - 1];
  }

  /**
   * @param {string} side
   * @returns {import("./tree.js").Loads} for each box of the model
   */
  loads(side) {
    const { sides } = this.model;
    if (!sides || side === "change") return loadsOf(this.model, "self");
    return { weight: this.isFirstColumn(side) ? sides.before.self : sides.after.self };
  }

  /** @param {string} side */
  totalOf(side) {
    const { sides, weight } = this.model;
    return (!sides ? weight : this.isFirstColumn(side) ? sides.before.total : sides.after.total)[ROOT];
  }

  /**
   * @param {number} first the weight in a differential's first column
   * @param {number} second
   */
  judge(first, second) {
    return judgeChange(/** @type {import("../viewer/change.js").Comparison} */ (this.comparison), first, second);
  }
}
