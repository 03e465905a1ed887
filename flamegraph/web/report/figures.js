/* Weights in words. */
import { formatChange, formatChangePercent } from "../viewer/change.js";
import { formatAmount, formatShare, formatWeight } from "../viewer/units.js";
import { weightsOf } from "../analysis/costs.js";
import { spanOfBox } from "../analysis/time-chart.js";
import { describeSpan } from "../widgets/axis.js";

/** @typedef {import("../analysis/analysis.js").Analysis} Analysis */

/**
 * As units_add_cell() writes it, for a table.
 * @param {import("../viewer/units.js").Units} units
 * @param {number} weight
 */
export function formatCell(units, weight) {
  return weight ? formatWeight(units.scale === "count" ? { ...units, word: "" } : units, weight) : "0";
}

/**
 * @param {import("../viewer/units.js").Units} units
 * @param {import("../viewer/change.js").Change} change
 * @param {"self" | "total"} which
 * @returns {string[]} its size and its percentage, as in preport's table
 */
export function formatChangeCells(units, change, which) {
  const { before, after, mark, verdict } = change;
  if (before === after) return ["0", ""];
  const percent = mark === "new" || (mark && which === "total") ? mark : formatChangePercent(change);
  return [(after > before ? "+" : "-") + formatCell(units, Math.abs(after - before)), (verdict === "noise" ? "~" : "") + percent];
}

/**
 * @param {Analysis} analysis
 * @param {{ before?: import("../analysis/tree.js").Weights, after: import("../analysis/tree.js").Weights }} weights
 * @param {number} index
 * @param {"self" | "total"} which
 * @returns {string} such as "1.21 s, 1,203 samples, 34.2%", and then how it changed
 */
export function describeWeight({ profile, units, total }, { before, after }, index, which) {
  const weight = after[which][index];
  const amount = weight ? `${formatAmount(units, weight)}, ${formatShare(weight / total)}` : "0";
  if (!before) return amount;
  return `${amount} (${formatChange(units, profile.judge(before[which][index], weight), which === "self")})`;
}

/**
 * @param {Analysis} analysis
 * @param {import("../analysis/tree.js").Tree} tree
 * @param {number} box
 * @param {"self" | "total"} which
 */
export function describeBox(analysis, tree, box, which) {
  if (tree.origin !== undefined) return describeSpan(spanOfBox(tree, box));
  return describeWeight(analysis, tree.sides ?? { after: weightsOf(tree) }, box, which);
}
