// What the tests of the HTML report share. Its graphs are canvases, so they read them as a person
// does: by the labels that are drawn, and by pointing.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

import { press, scratchFile } from "./browser.mjs";

/** Runs a tool, and returns what it prints. */
export function tool(input, name, ...options) {
  return execFileSync(name, ["-q", ...options], { input, maxBuffer: 1 << 28, encoding: "utf8" });
}

/** Runs pflame on folded stacks, and returns the report's URL. */
export function report(folded, ...options) {
  const path = scratchFile("html", "");
  tool(folded, "pflame", "-o", path, ...options);
  return pathToFileURL(path).href;
}

/** Keeps each canvas's labels, with the colour of the box under each, until it is cleared. */
function watchCanvases() {
  const { prototype } = CanvasRenderingContext2D;
  const { clearRect, fillRect, fillText } = prototype;
  prototype.clearRect = function (...args) {
    this.canvas.labels = [];
    clearRect.apply(this, args);
  };
  prototype.fillRect = function (x, y, width, height) {
    if (typeof this.fillStyle === "string") this.lastBox = { x, y, width, height, fill: this.fillStyle, isFaded: this.globalAlpha < 1 };
    fillRect.call(this, x, y, width, height);
  };
  prototype.fillText = function (text, ...args) {
    this.canvas.labels.push({ ...this.lastBox, text, spills: this.measureText(text).width > this.lastBox.width });
    fillText.call(this, text, ...args);
  };
}

export function ready(page) {
  // waitForSelector() would first load a large script into each document.
  return page.evaluate(async () => {
    const deadline = Date.now() + 30000;
    while (document.documentElement.className !== "ready") {
      if (Date.now() > deadline) throw new Error("the report did not start");
      await new Promise((resolve) => setTimeout(resolve, 5));
    }
  });
}

/** Takes the `open` of a browserTest. */
export async function openReport(open, url, options) {
  const page = await open(url, { isShared: !options, permissions: ["clipboard-read", "clipboard-write"], ...options, before: watchCanvases });
  await ready(page);
  return page;
}

/** The labelled boxes of "graph", "callers" or "callees", depth first, with their places in the window. */
export function drawn(page, id = "graph") {
  return page.evaluate((query) => {
    const canvas = document.querySelector(query);
    const { x, y } = canvas.getBoundingClientRect();
    return canvas.labels.map((label) => ({ ...label, x: label.x + x, y: label.y + y }));
  }, `#${id} canvas`);
}

export async function labels(page, id) {
  return (await drawn(page, id)).map((box) => box.text).join(" ");
}

export async function boxCalled(page, text, id) {
  const found = (await drawn(page, id)).find((box) => box.text === text);
  assert.ok(found, `no box is labelled ${text}`);
  return found;
}

async function middleOf(page, text, id) {
  const { x, y, width, height } = await boxCalled(page, text, id);
  return [x + width / 2, y + height / 2];
}

export async function clickBox(page, text, id, options) {
  await page.mouse.click(...(await middleOf(page, text, id)), options);
}

export function crumbs(page) {
  return page.evaluate(() => [...document.querySelectorAll("#crumbs button")].map((crumb) => crumb.textContent).join(" > "));
}

/** The tooltip, with " | " between its parts. */
export function tooltip(page) {
  return page.evaluate(() => [...document.querySelectorAll("#tooltip :is(b, dt, dd)")].map((part) => part.textContent).join(" | "));
}

export async function pointAtBox(page, text, id) {
  const [x, y] = await middleOf(page, text, id);
  // Firefox sends no event for a move to where the mouse is.
  await page.mouse.move(x, y + 1);
  await page.mouse.move(x, y);
  return tooltip(page);
}

/** Clicks with the mouse, which is much quicker than page.click(), on the element with that text if one is given. */
export async function clickElement(page, selector, text) {
  const point = await page.evaluate(
    ([query, words]) => {
      const element = [...document.querySelectorAll(query)].find((one) => one.getClientRects().length && (!words || one.textContent.startsWith(words)));
      const { x, y, width, height } = element.getBoundingClientRect();
      return [x + width / 2, y + height / 2];
    },
    [selector, text],
  );
  await page.mouse.click(...point);
}

export function pressButton(page, text) {
  return clickElement(page, "button", text);
}

export async function useMenu(page, text, item) {
  await clickBox(page, text, "graph", { button: "right" });
  await clickElement(page, "[role=menuitem]", item);
}

/** The rows in view, each as "SELF SELF% TOTAL TOTAL% NAME". */
export function tableRows(page) {
  return page.evaluate(() =>
    [...document.querySelectorAll("#function-list .rows > *")].map((row) =>
      [...[...row.querySelectorAll("span")].map((cell) => cell.textContent), row.querySelector(".name").title].join(" "),
    ),
  );
}

/** The rows that preport or pannotate prints, with single spaces. */
export function printedRows(folded, name, ...options) {
  const lines = tool(folded, name, ...options).split("\n");
  return lines.slice(lines.findIndex((line) => /^ *Self /.test(line)) + 1).map((line) => line.trim().replace(/ +/g, " ")).filter(Boolean);
}

export async function assertTableIsPreports(page, folded, ...options) {
  const rows = await tableRows(page);
  assert.ok(rows.length > 0);
  assert.deepEqual(rows.slice(0, 25), printedRows(folded, "preport", ...options).slice(0, 25));
}

export function clipboard(page) {
  return page.evaluate(() => navigator.clipboard.readText());
}

/** Saves the view as "svg" or "folded", and returns the bytes. */
export async function save(page, kind) {
  if (page.captureDownload) return page.captureDownload(() => press(page, "s", kind[0]));
  // Chromium drops a page's eleventh download within a second.
  await page.waitForTimeout(110);
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "s", kind[0])]);
  assert.match(download.suggestedFilename(), new RegExp(`-view\\.${kind}$`));
  return readFileSync(await download.path());
}

/** Runs the command that the page shows in a shell, and returns the stacks that it draws. */
export async function runPipeline(page) {
  const command = await page.evaluate(() => document.querySelector("#pipeline").textContent);
  const cwd = dirname(fileURLToPath(page.url()));
  execFileSync("bash", ["-o", "pipefail", "-c", command], { cwd, stdio: "pipe" });
  return execFileSync("pcollapse", ["-q", join(cwd, "view.svg")], { maxBuffer: 1 << 28 });
}

/** The page's own filters and the real tools must agree to the byte. Returns the stacks. */
export async function assertPipelineGivesView(page) {
  const normalise = (input) => execFileSync("pcollapse", ["-q", "--format", "folded", "--no-meta"], { input, maxBuffer: 1 << 28 }).toString("latin1");
  const [saved, piped] = [await save(page, "folded"), await runPipeline(page)];
  const merge = (input) => normalise(Buffer.from(input.toString("latin1").replace(/^#.*\n/, ""), "latin1"));
  assert.equal(merge(saved), merge(piped));
  return piped;
}
