/*
 * Lays out one box and all that lies on it, as flamegraph/model/layout.c does for the root. That file
 * explains the constants. Rows count from the box, and places are in pixels from its left edge.
 */

/**
 * @typedef {object} Scope
 * @property {import("./model.js").Model} model
 * @property {number} base the box that fills the width
 * @property {number} pixel the weight of one pixel
 * @property {number} leastBox lighter boxes are not drawn
 * @property {boolean} showsDust
 */

/** @typedef {{ widest: number, covered: number, coveredLegibly: number }} RowSummary */
/** @typedef {{ box: number, row: number, x: number, width: number }} Placed */
/** @typedef {{ row: number, x: number, width: number }} Run */
/** @typedef {Run & { hiddenRows: number, widest: number, hasMatch: boolean }} Cut */

const WIDE_BOX = 0.1;
const WIDE_ROW = 0.3;
const LEGIBLE_BOX = 0.005;
const HEADROOM = 2;
const SCREEN_FILL = 0.25;
const ROWS_MAX = 400;
const DUST_GAP = 0.3;
const DUST_WIDTH_MIN = 0.5;
const CUT_GAP = 5;

/**
 * @param {Scope} scope
 * @returns {RowSummary[]} up to the last row with anything to see
 */
export function summariseRows({ model, base, pixel, leastBox, showsDust }) {
  const { depth, start, weight } = model;
  const gap = showsDust ? DUST_GAP * pixel : -Infinity;
  /** @type {(RowSummary & { runStart: number, runEnd: number })[]} */
  const rows = [];
  let visibleRows = 1;
  for (let box = base; box < model.end[base]; box++) {
    if (!weight[box]) continue;
    const share = weight[box] / weight[base];
    const at = depth[box] - depth[base];
    const row = (rows[at] ??= { widest: 0, covered: 0, coveredLegibly: 0, runStart: 0, runEnd: -Infinity });
    row.widest = Math.max(row.widest, share);
    row.covered += share;
    if (share >= LEGIBLE_BOX) row.coveredLegibly += share;
    if (start[box] - row.runEnd > gap) row.runStart = start[box];
    row.runEnd = start[box] + weight[box];
    if (at >= visibleRows && Math.max(weight[box], row.runEnd - row.runStart) >= leastBox) visibleRows = at + 1;
  }
  return rows.slice(0, visibleRows);
}

/**
 * @param {RowSummary[]} rows
 * @param {number} screenRows
 * @returns {number} how many to draw
 */
export function countRows(rows, screenRows) {
  if (rows.length <= screenRows) return rows.length;
  const firstThin = rows.findIndex((row) => row.widest < WIDE_BOX && row.coveredLegibly < WIDE_ROW);
  let count = Math.min(firstThin < 0 ? rows.length : firstThin + HEADROOM, rows.length, ROWS_MAX);
  const cover = () => rows.slice(count - screenRows, count).reduce((sum, row) => sum + row.covered, 0);
  while (count > screenRows && cover() / screenRows < SCREEN_FILL) count--;
  return Math.max(count, screenRows);
}

/**
 * @param {Scope} scope
 * @param {number} box
 * @returns {Placed}
 */
function place({ model, base, pixel }, box) {
  return {
    box,
    row: model.depth[box] - model.depth[base],
    x: (model.start[box] - model.start[base]) / pixel,
    width: model.weight[box] / pixel,
  };
}

/**
 * @param {Scope} scope
 * @param {number} rowCount
 * @returns {Placed[]} the boxes to draw, depth first
 */
export function placeBoxes(scope, rowCount) {
  const { model, base, leastBox } = scope;
  const placed = [place(scope, base)];
  for (let box = base + 1; box < model.end[base]; ) {
    const weight = model.weight[box];
    const isDrawn = weight > 0 && weight >= leastBox && model.depth[box] - model.depth[base] < rowCount;
    if (isDrawn) placed.push(place(scope, box));
    box = isDrawn ? box + 1 : model.end[box];
  }
  return placed;
}

/**
 * Adds a box to a run, unless they are further apart than the gap.
 * @param {Run | undefined} run
 * @param {Run} next
 * @param {number} gap
 */
function extendRun(run, next, gap) {
  if (!run || next.x - (run.x + run.width) > gap) return false;
  run.width = next.x + next.width - run.x;
  return true;
}

/**
 * Joins neighbours among the boxes that are too thin to draw.
 * @param {Scope} scope
 * @param {number} rowCount
 * @param {Uint8Array} [chosen] 1 for the names to count; all, if not given
 * @returns {Run[]}
 */
export function joinThinBoxes(scope, rowCount, chosen) {
  const { model, base, leastBox } = scope;
  /** @type {Run[]} */
  const runs = [];
  /** @type {Run[]} */
  const lastInRow = [];
  for (let box = base + 1; box < model.end[base]; box++) {
    const weight = model.weight[box];
    if (!weight || weight >= leastBox || (chosen && !chosen[model.name[box]])) continue;
    const next = place(scope, box);
    if (next.row < rowCount && !extendRun(lastInRow[next.row], next, DUST_GAP)) {
      runs.push((lastInRow[next.row] = next));
    }
  }
  return runs;
}

/**
 * @param {Scope} scope
 * @param {number} rowCount
 * @returns {Run[]} boxes too thin to draw, where together they are wide enough to see
 */
export function findDust(scope, rowCount) {
  if (!scope.showsDust) return [];
  return joinThinBoxes(scope, rowCount).filter((run) => run.width >= DUST_WIDTH_MIN);
}

/**
 * @param {Scope} scope
 * @param {number} rowCount
 * @param {Uint8Array} [matching] 1 for each name that a search matches
 * @returns {Cut[]} the runs in the first row that is not drawn, however thin
 */
function findHiddenRuns(scope, rowCount, matching) {
  const { model, base } = scope;
  const gap = scope.showsDust ? DUST_GAP : -Infinity;
  /** @type {Cut[]} */
  const runs = [];
  for (let box = base; box < model.end[base]; box++) {
    const hiddenRows = model.depth[box] - model.depth[base] - rowCount + 1;
    if (hiddenRows < 1 || !model.weight[box]) continue;
    if (hiddenRows === 1 && !extendRun(runs[runs.length - 1], place(scope, box), gap)) {
      runs.push({ ...place(scope, box), hiddenRows, widest: box, hasMatch: false });
    }
    absorb(model, runs[runs.length - 1], hiddenRows, box, matching?.[model.name[box]] === 1);
  }
  return runs;
}

/**
 * @param {import("./model.js").Model} model
 * @param {Cut} cut
 * @param {number} hiddenRows
 * @param {number} box
 * @param {boolean} hasMatch
 */
function absorb({ weight }, cut, hiddenRows, box, hasMatch) {
  cut.hiddenRows = Math.max(cut.hiddenRows, hiddenRows);
  cut.hasMatch ||= hasMatch;
  if (weight[box] > weight[cut.widest]) cut.widest = box;
}

/**
 * @param {Scope} scope
 * @param {number} rowCount
 * @param {Uint8Array} [matching] 1 for each name that a search matches
 * @returns {Cut[]} where the rows that are not drawn hide something visible, or a match
 */
export function findCuts(scope, rowCount, matching) {
  /** @type {Cut[]} */
  const cuts = [];
  for (const run of findHiddenRuns(scope, rowCount, matching)) {
    const last = cuts[cuts.length - 1];
    if (!run.hasMatch && run.width * scope.pixel < scope.leastBox) continue;
    if (extendRun(last, run, CUT_GAP)) absorb(scope.model, last, run.hiddenRows, run.widest, run.hasMatch);
    else cuts.push(run);
  }
  return cuts;
}
