/* Turns the mouse, the keyboard and the window's events into changes of the view. */
import { ignoreSecondClicks, setAttributes } from "./dom.js";
import { ROOT } from "./model.js";

/** @typedef {import("./viewer.js").Viewer} Viewer */
/** @typedef {import("./scene.js").SceneBox} SceneBox */

/**
 * @param {SceneBox[]} boxes
 * @param {SceneBox} from
 * @param {number} rowStep
 * @returns {SceneBox | undefined} the widest box in the next row that overlaps it
 */
function boxInNextRow(boxes, from, rowStep) {
  /** @type {(inner: SceneBox, outer: SceneBox) => boolean} */
  const liesOn = ({ x, width }, outer) => x + width / 2 > outer.x && x + width / 2 < outer.x + outer.width;
  return boxes
    .filter((to) => to.row === from.row + rowStep && (rowStep > 0 ? liesOn(to, from) : liesOn(from, to)))
    .sort((a, b) => b.width - a.width)[0];
}

/**
 * @param {Viewer} viewer
 * @param {number} across -1 is left, and 1 right
 * @param {number} up
 */
function moveSelection(viewer, across, up) {
  const { boxes, selected: from } = viewer;
  let to = boxes.find((placed) => placed.box === viewer.view.zoom);
  if (from && up) {
    to = boxInNextRow(boxes, from, viewer.geometry.isInverted ? -up : up);
  } else if (from) {
    const row = boxes.filter((placed) => placed.row === from.row);
    to = row[row.indexOf(from) + across];
  }
  viewer.select(to ?? from);
  viewer.revealSelected();
}

/**
 * @param {Viewer} viewer
 * @returns {Record<string, (() => void) | undefined>} by key
 */
function makeCommands(viewer) {
  const { controls } = viewer;
  const startSearch = () => {
    controls.search.focus();
    controls.search.select();
  };
  const toggleCase = () => viewer.change({ ignoresCase: !viewer.view.ignoresCase });
  const toggleHelp = () => {
    controls.toggleHelp();
    viewer.draw();
  };
  return {
    "/": startSearch,
    "Ctrl-f": startSearch,
    F3: startSearch,
    i: toggleCase,
    "Ctrl-i": toggleCase,
    x: () => viewer.change({ isRegex: !viewer.view.isRegex }),
    n: () => viewer.zoomToMatch(1),
    N: () => viewer.zoomToMatch(-1),
    h: () => viewer.change({ togglesHeight: !viewer.view.togglesHeight }),
    0: () => viewer.change({ zoom: ROOT }),
    "?": toggleHelp,
    Backspace: () => viewer.change({ zoom: viewer.model.parent[viewer.view.zoom] }),
    Enter: () => viewer.change({ zoom: viewer.selected?.box ?? viewer.view.zoom }),
    ArrowUp: () => moveSelection(viewer, 0, 1),
    ArrowDown: () => moveSelection(viewer, 0, -1),
    ArrowLeft: () => moveSelection(viewer, -1, 0),
    ArrowRight: () => moveSelection(viewer, 1, 0),
    ToGraph: () => /** @type {SVGElement} */ (viewer.picture.frames).focus({ preventScroll: true }),
    Escape: () => {
      controls.search.blur();
      if (controls.showsHelp) toggleHelp();
      else viewer.change(viewer.view.pattern ? { pattern: "" } : { zoom: ROOT });
    },
  };
}

/** @param {Viewer} viewer */
function listenToControls(viewer) {
  const { search, matchCase, regex, fullHeight, unzoom, showHelp } = viewer.controls;
  const commands = makeCommands(viewer);

  for (const [key, button] of Object.entries({ i: matchCase, x: regex, h: fullHeight, 0: unzoom, "?": showHelp })) {
    button.addEventListener("click", () => commands[key]?.());
    // The mouse leaves the focus where it is, so that Enter goes on meaning "zoom".
    button.addEventListener("mousedown", (event) => event.preventDefault());
  }
  setAttributes(viewer.picture.frames, { tabindex: 0, role: "application", "aria-label": "Flame graph" });
  addEventListener("focusin", ({ target }) => target === viewer.picture.frames && !viewer.selected && moveSelection(viewer, 0, 0));
  search.addEventListener("input", () => viewer.change({ pattern: search.value }));
  addEventListener("keydown", (event) => {
    let key = (event.ctrlKey || event.metaKey ? "Ctrl-" : "") + event.key;
    if (event.target === search) {
      if (key === "Enter") key = event.shiftKey ? "N" : "n";
      else if (key === "ArrowUp" || key === "ArrowDown") key = "ToGraph";
      else if (!/^(Ctrl-.|F3|Escape)$/.test(key)) return;
    } else if (key === "Enter" && event.target instanceof HTMLButtonElement) {
      return;
    }
    const command = event.altKey || event.isComposing ? undefined : commands[key];
    if (!command) return;
    event.preventDefault();
    command();
  });
}

/** @param {Viewer} viewer */
function listenToPointer(viewer) {
  const { picture, model } = viewer;
  /** @param {Event} event */
  const boxAt = ({ target }) =>
    target instanceof Element && target.parentElement ? picture.boxOf.get(target.parentElement) : undefined;

  // Not mouseover, which a redraw or a scroll sends too, and which would undo a move by key.
  viewer.root.addEventListener("mousemove", (event) => {
    if (boxAt(event) !== viewer.selected) viewer.select(boxAt(event));
  });
  viewer.root.addEventListener("mouseleave", () => viewer.select(undefined));
  ignoreSecondClicks(picture.frames);
  ignoreSecondClicks(picture.cuts);
  picture.frames.addEventListener("click", (event) => {
    const placed = boxAt(event);
    const isLink = event.target instanceof Element && event.target.closest("a");
    if (placed && !isLink) viewer.change({ zoom: placed.box });
  });
  picture.cuts.addEventListener("click", ({ target }) => {
    const cut = target instanceof Element && picture.cutOf.get(target);
    if (cut) viewer.change({ zoom: model.parent[cut.widest] });
  });
}

/** @param {Viewer} viewer */
export function listen(viewer) {
  listenToControls(viewer);
  listenToPointer(viewer);
  addEventListener("popstate", () => viewer.showAddress());
  addEventListener("resize", () => viewer.draw());
  addEventListener("scroll", () => viewer.followScroll());
}
