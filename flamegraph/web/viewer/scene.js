import { countRows, findCuts, findDust, joinThinBoxes, placeBoxes, summariseRows } from "./layout.js";
import { callersOf } from "./model.js";

/**
 * All that one view shows. Rows count from the root's, and places from the left margin.
 * @typedef {object} Scene
 * @property {number} rowCount
 * @property {SceneBox[]} boxes
 * @property {import("./layout.js").Run[]} dust
 * @property {import("./layout.js").Run[]} thinMatches
 * @property {import("./layout.js").Cut[]} cuts
 */

/**
 * A caller lies under the zoomed box. If `skipped` is not 0, it stands for that many callers.
 * @typedef {import("./layout.js").Placed & { isCaller?: boolean, skipped?: number }} SceneBox
 */

/**
 * @typedef {object} Stage
 * @property {number} width between the margins
 * @property {number} screenRows
 * @property {boolean} isFullHeight
 */

const CALLER_ROWS_MIN = 5;
/* Beyond this, even a full-height view is cut, so that the page stays quick. */
const FULL_HEIGHT_ROWS_MAX = 5000;

/**
 * @param {number[]} callers
 * @param {number} rowCount
 * @param {number} width
 * @returns {SceneBox[]} the root and the nearest callers, with one row for those between
 */
function placeCallers(callers, rowCount, width) {
  const skipped = callers.length - rowCount;
  return [...callers.slice(0, 1), ...callers.slice(1 + skipped)].map((box, row) => ({
    box,
    row,
    x: 0,
    width,
    isCaller: true,
    skipped: row === 1 && skipped ? skipped + 1 : 0,
  }));
}

/**
 * @param {import("./view-data.js").ViewData} data
 * @param {Stage} stage
 * @param {number} zoom
 * @param {import("./search.js").Search} [search]
 * @returns {Scene}
 */
export function composeScene({ model, settings }, stage, zoom, search) {
  const { leastPixels, leastShare, showsDust } = settings.geometry;
  const pixel = model.weight[zoom] / stage.width;
  const leastBox = leastPixels * pixel + leastShare * model.weight[zoom];
  const scope = { model, base: zoom, pixel, leastBox, showsDust };
  const callers = callersOf(model, zoom);
  const rows = summariseRows(scope);

  const fewestCallers = Math.min(callers.length, CALLER_ROWS_MIN);
  const rowLimit = stage.isFullHeight ? FULL_HEIGHT_ROWS_MAX : stage.screenRows;
  const ownRows = stage.isFullHeight
    ? Math.min(rows.length, rowLimit)
    : countRows(rows, rowLimit - fewestCallers);
  const callerRows = Math.min(callers.length, Math.max(fewestCallers, rowLimit - ownRows));
  /** @type {<R extends { row: number }>(list: R[]) => R[]} */
  const raise = (list) => list.map((item) => ({ ...item, row: item.row + callerRows }));

  return {
    rowCount: callerRows + ownRows,
    boxes: [...placeCallers(callers, callerRows, stage.width), ...raise(placeBoxes(scope, ownRows))],
    dust: raise(findDust(scope, ownRows)),
    thinMatches: search ? raise(joinThinBoxes(scope, ownRows, search.names)) : [],
    cuts: raise(findCuts(scope, ownRows, search?.names)),
  };
}
