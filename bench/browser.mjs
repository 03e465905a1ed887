// browser.mjs ROUNDS KIND:FILE...: times viewers in headless Chromium, for bench/browser.sh.
// KIND is "report", "svg" (flamegraph.pl's) or "speedscope" (given folded stacks). Prints a line
// "KIND WHAT MILLISECONDS" for each measurement. Each ends when the frame that shows it is painted.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

import { executablePath, FLAGS } from "../tests/browser/executables.mjs";

const TIMEOUT_MS = 120000;
/* A peer that takes this long is steady enough to run only once. */
const SLOW_MS = 10000;
const VIEWPORT = { width: 1280, height: 800 };
const PATTERN = "alloc";

/** Runs in the page. speedscope has drawn once it has put a label on a canvas. */
function instrument() {
  window.painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))));
  const { fillText } = CanvasRenderingContext2D.prototype;
  CanvasRenderingContext2D.prototype.fillText = function (...args) {
    window.firstLabel ??= window.painted();
    fillText.apply(this, args);
  };
  addEventListener("load", () => (window.loaded = window.painted()));
  for (const type of ["click", "dblclick", "input"]) {
    addEventListener(type, () => {
      const start = performance.now();
      window.lastEvent = window.painted().then((end) => end - start);
    }, true);
  }
}

async function waitFor(page, name) {
  await page.waitForFunction((key) => key in window, name, { polling: 200 });
  return page.evaluate((key) => window[key], name);
}

async function timeEvent(page, act) {
  await page.evaluate(() => delete window.lastEvent);
  await act();
  return waitFor(page, "lastEvent");
}

async function searchByTyping(page, key) {
  await page.keyboard.press(key);
  await page.waitForFunction(() => document.activeElement instanceof HTMLInputElement);
  return timeEvent(page, () => page.keyboard.insertText(PATTERN));
}

const viewers = {
  report: {
    url: (file) => pathToFileURL(file).href,
    drawn: "firstLabel",
    search: (page) => searchByTyping(page, "/"),
    // The lowest frames in view are wide, so most of the tree stays in view, which is the slow case.
    async zoom(page) {
      const { x, y, width, height } = await page.locator("#graph").boundingBox();
      const time = await timeEvent(page, () => page.mouse.click(x + width / 2, y + height - 27));
      if (!page.url().includes("zoom=")) throw new Error("the click did not zoom");
      return time;
    },
  },
  svg: {
    url: (file) => pathToFileURL(file).href,
    drawn: "loaded",
    search: (page) =>
      page.evaluate(async (pattern) => {
        const start = performance.now();
        window.search(pattern);
        return (await window.painted()) - start;
      }, PATTERN),
    zoom: (page) =>
      timeEvent(page, () =>
        page.evaluate(() => {
          const widest = [...document.querySelectorAll("#frames rect")].sort((a, b) => b.width.baseVal.value - a.width.baseVal.value);
          widest[1].dispatchEvent(new MouseEvent("click", { bubbles: true }));
        }),
      ),
  },
  speedscope: {
    // As its own command opens a file: through a script that holds it.
    url(file) {
      const script = `${file}.js`;
      writeFileSync(script, `speedscope.loadFileFromBase64("profile.folded", "${readFileSync(file).toString("base64")}")`);
      const page = new URL("../node_modules/speedscope/dist/release/index.html", import.meta.url);
      if (!existsSync(fileURLToPath(page))) throw new Error("speedscope is not installed");
      return `${page.href}#view=left-heavy&localProfilePath=${script}`;
    },
    drawn: "firstLabel",
    search: (page) => searchByTyping(page, "Control+f"),
    zoom: (page) => timeEvent(page, () => page.mouse.dblclick(VIEWPORT.width / 2, 185)),
  },
};

async function measure(browser, kind, url) {
  const context = await browser.newContext({ viewport: VIEWPORT, offline: true });
  try {
    const page = await context.newPage();
    page.setDefaultTimeout(TIMEOUT_MS);
    await page.addInitScript(instrument);
    await page.goto(url);
    console.log(kind, "draw", await waitFor(page, viewers[kind].drawn));
    console.log(kind, "search", await viewers[kind].search(page));
    console.log(kind, "zoom", await viewers[kind].zoom(page));
  } finally {
    await context.close();
  }
}

const [rounds, ...subjects] = process.argv.slice(2);
// speedscope needs WebGL, which without a GPU is drawn by the CPU.
const browser = await chromium.launch({ executablePath, args: [...FLAGS, "--enable-unsafe-swiftshader"] });
for (const subject of subjects) {
  const [kind, file] = subject.split(":");
  try {
    const url = viewers[kind].url(resolve(file));
    for (let round = 0; round < Number(rounds); round++) {
      const start = Date.now();
      await measure(browser, kind, url);
      if (kind !== "report" && Date.now() - start > SLOW_MS) break;
    }
  } catch (error) {
    console.error(`${kind}: ${error.message.split("\n")[0]}`);
    if (kind === "report") process.exitCode = 1;
  }
}
await browser.close();
