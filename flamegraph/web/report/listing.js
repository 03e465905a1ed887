/* A function's lines with their costs, as pannotate lists them. */
import { formatShare } from "../viewer/units.js";
import { sumByKey, weightsOf } from "../analysis/costs.js";
import { make } from "../widgets/elements.js";
import { formatCell, formatChangeCells } from "./figures.js";
import { FUNCTION_NONE, FUNCTION_UNSEEN, splitFrame } from "../analysis/frames.js";

/** @typedef {import("../analysis/analysis.js").Analysis} Analysis */
/** @typedef {{ self: number, total: number }} Cost */
/** @typedef {{ file: string, line: number, after: Cost, before?: Cost }} CostedLine */

/* No more than excerpts.c embeds. */
const LISTING_CONTEXT = 6;
const HOW_TO_EMBED = "The source text is not in this report; pflame --source embeds it.";
const HOW_TO_RECORD = "This function has no source positions. Build with -g, and record with prec --lines PROGRAM | pcollapse --srcline.";

/**
 * @param {Analysis} analysis
 * @param {number} chosen
 * @returns {CostedLine[]} by file and then by line; the last may have neither
 */
function costLines({ frames, forward }, chosen) {
  /** @type {Map<string, { key: number, file: string, line: number }>} */
  const places = new Map();
  const keyOf = frames.functionOf.map((owner, frame) => {
    if (owner !== chosen) return owner === FUNCTION_UNSEEN ? owner : FUNCTION_NONE;
    const { file, line } = splitFrame(frames.raw[frame]);
    const text = line ? `${file}:${line}` : "";
    const place = places.get(text) ?? { key: places.size, file: line ? file : "", line };
    places.set(text, place);
    return place.key;
  });
  const [after, before] = [weightsOf(forward), forward.sides?.before].map((weights) => weights && sumByKey(forward, weights, keyOf, places.size));
  /** @type {(sums: import("../analysis/tree.js").Weights | undefined, key: number) => Cost} */
  const costAt = (sums, key) => ({ self: sums?.self[key] ?? 0, total: sums?.total[key] ?? 0 });
  return [...places.values()]
    .map(({ key, file, line }) => ({ file, line, after: costAt(after, key), before: before && costAt(before, key) }))
    .filter((line) => line.after.total || line.before?.total)
    .sort((a, b) => Number(!a.file) - Number(!b.file) || (a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1));
}

/**
 * @param {Analysis} analysis
 * @param {CostedLine | undefined} costed
 * @param {"self" | "total"} which
 */
function makeLineCells({ profile, units, total }, costed, which) {
  const weight = costed?.after[which] ?? 0;
  const change = costed?.before && profile.judge(costed.before[which], weight);
  const isBlank = !weight && !change?.before;
  const texts = isBlank ? ["", ""] : change ? formatChangeCells(units, change, which) : [formatCell(units, weight), formatShare(weight / total)];
  return texts.map((text) => make("td", { class: `figure ${change?.verdict ?? ""}` }, text));
}

/**
 * @param {Analysis} analysis
 * @param {CostedLine | undefined} costed
 * @param {number} heaviest the largest total of the function's lines
 * @param {string} number
 * @param {string} code
 */
function makeLine(analysis, costed, heaviest, number, code) {
  const heat = costed ? Math.sqrt(costed.after.total / heaviest) || 0 : 0;
  const cells = [...makeLineCells(analysis, costed, "self"), ...makeLineCells(analysis, costed, "total")];
  const attributes = { class: heat === 1 ? "hottest" : "", style: `--heat: ${heat}` };
  return make("tr", attributes, ...cells, make("td", { class: "number" }, number), make("td", { class: "code" }, code));
}

/**
 * @param {Analysis} analysis
 * @param {CostedLine[]} lines of one file
 * @param {number} heaviest
 */
function makeFileRows(analysis, lines, heaviest) {
  const { file } = lines[0];
  const excerpt = analysis.profile.data.sources?.find((source) => source.file === file);
  const title = file ? file + (excerpt?.problem ? ` (the source ${excerpt.problem})` : "") : "No source position";
  const rows = [make("tr", { class: "file" }, make("td", { colspan: 5 }), make("td", {}, title))];
  const costedAt = new Map(lines.map((costed) => [costed.line, costed]));
  let last = -1;
  for (const { line } of lines) {
    for (let number = Math.max(last + 1, line - LISTING_CONTEXT); number <= line + LISTING_CONTEXT; number++) {
      const code = excerpt?.lines[number];
      if (code === undefined && !costedAt.has(number)) continue;
      if (last >= 0 && number > last + 1 && code !== undefined) rows.push(makeLine(analysis, undefined, heaviest, "\u22ee", ""));
      rows.push(makeLine(analysis, costedAt.get(number), heaviest, number ? `${number}` : "", code ?? ""));
      last = number;
    }
  }
  return rows;
}

/**
 * @param {Analysis} analysis
 * @param {number} chosen
 * @returns {Element[]}
 */
export function makeListing(analysis, chosen) {
  const lines = costLines(analysis, chosen);
  if (!lines[0]?.file) return [make("p", { class: "empty" }, HOW_TO_RECORD)];
  const heaviest = lines.reduce((most, line) => Math.max(most, line.after.total), 0);
  const word = lines[0].before ? " change" : "";
  const titles = [make("th", { colspan: 2 }, `Self${word}`), make("th", { colspan: 2 }, `Total${word}`), make("th", {}, "Line"), make("th", {})];
  const table = make("table", {}, make("tr", {}, ...titles));
  for (const file of new Set(lines.map((line) => line.file))) {
    for (const row of makeFileRows(analysis, lines.filter((line) => line.file === file), heaviest)) table.append(row);
  }
  return analysis.profile.data.sources ? [table] : [make("p", { class: "muted" }, HOW_TO_EMBED), table];
}
