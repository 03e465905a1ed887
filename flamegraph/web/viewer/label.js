/* Fits text into a number of columns, as lib/names/label.c does for the static picture. */

export const ELLIPSIS = "\u2026";

const COLUMNS_MIN = 3;
const SCOPE_COLUMNS_MIN = 4;
const FIRST_WIDE = "\u1100";

/** @param {string} character */
function columnsOf(character) {
  return character >= FIRST_WIDE && character !== ELLIPSIS ? 2 : 1;
}

/**
 * @param {string} text
 * @param {number} columns
 * @returns {string} the longest start that fits
 */
function takeColumns(text, columns) {
  let [used, length] = [0, 0];
  for (const character of text) {
    used += columnsOf(character);
    if (used > columns) break;
    length += character.length;
  }
  return text.slice(0, length);
}

/**
 * @param {string} text
 * @param {number} columns
 */
function fits(text, columns) {
  return text.length <= columns && takeColumns(text, columns).length === text.length;
}

/**
 * @param {string} text
 * @param {number} columns
 */
export function shorten(text, columns) {
  if (columns < COLUMNS_MIN) return "";
  return fits(text, columns) ? text : takeColumns(text, columns - 1) + ELLIPSIS;
}

/**
 * @param {string} text
 * @param {string[]} brief scopes, and then the function's own name; or nothing
 * @param {number} columns
 */
export function fitLabel(text, brief, columns) {
  if (!brief.length || columns < COLUMNS_MIN || fits(text, columns)) return shorten(text, columns);
  for (let first = 0; first < brief.length - 1; first++) {
    const label = (first ? ELLIPSIS : "") + brief.slice(first).join("");
    if (fits(label, columns)) return label;
  }
  const own = brief[brief.length - 1];
  const scope = brief[brief.length - 2] ?? "";
  const scopeName = scope.replace(/[:./]+$/, "");
  const separator = scope.slice(scopeName.length);
  const room = [...own].reduce((left, character) => left - columnsOf(character), columns - separator.length);
  return room < SCOPE_COLUMNS_MIN ? shorten(own, columns) : shorten(scopeName, room) + separator + own;
}
