// browser.mjs ROUNDS KIND:FILE...: times viewers in headless Chromium, for bench/browser.sh.
// KIND is "report", "svg" (flamegraph.pl's) or "speedscope" (given folded stacks); or for profiles with
// times, "timeline" or "speedscope_timeline" (given its own format). Prints a line
// "KIND WHAT MILLISECONDS" for each measurement. Each ends when the frame that shows it is painted.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

import { executablePath, FLAGS } from "../tests/browser/executables.mjs";

const TIMEOUT_MS = 120000;
/* A peer that takes this long is steady enough to run only once. */
const SLOW_MS = 10000;
const VIEWPORT = { width: 1280, height: 800 };
const PATTERN = "alloc";
const DRAG_FRAMES = 30;

/** Runs in the page. speedscope has drawn once it has put a label on a canvas. */
function instrument() {
  window.painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))));
  const { fillText } = CanvasRenderingContext2D.prototype;
  CanvasRenderingContext2D.prototype.fillText = function (...args) {
    window.firstLabel ??= window.painted();
    fillText.apply(this, args);
  };
  addEventListener("load", () => (window.loaded = window.painted()));
  for (const type of ["click", "dblclick", "input", "pointermove"]) {
    addEventListener(type, ({ buttons }) => {
      if (type === "pointermove" && !buttons) return;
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

/** Drags across most of the width, and gives the time of each frame that counts. */
async function dragAcross(page, y, counts = () => true) {
  const times = [];
  await page.mouse.move(250, y);
  await page.mouse.down();
  for (let frame = 1; frame <= DRAG_FRAMES; frame++) {
    const time = await timeEvent(page, () => page.mouse.move(250 + (1000 * frame) / DRAG_FRAMES, y));
    if (await page.evaluate(counts)) times.push(time);
  }
  await page.mouse.up();
  return times;
}

/** As its own command opens a file: through a script that holds it. */
function speedscopeUrl(file, view) {
  const script = `${file}.js`;
  writeFileSync(script, `speedscope.loadFileFromBase64("${basename(file)}", "${readFileSync(file).toString("base64")}")`);
  const page = new URL("../node_modules/speedscope/dist/release/index.html", import.meta.url);
  if (!existsSync(fileURLToPath(page))) throw new Error("speedscope is not installed");
  return `${page.href}#view=${view}&localProfilePath=${script}`;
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
    url: (file) => speedscopeUrl(file, "left-heavy"),
    drawn: "firstLabel",
    search: (page) => searchByTyping(page, "Control+f"),
    zoom: (page) => timeEvent(page, () => page.mouse.dblclick(VIEWPORT.width / 2, 185)),
  },
  timeline: {
    url: (file) => pathToFileURL(file).href,
    drawn: "firstLabel",
    async drag(page) {
      // A slow page moves only the range, and such a frame must not pass for a quick one.
      await page.evaluate(() => {
        const command = () => document.querySelector("#pipeline").textContent;
        addEventListener("pointermove", () => (window.commandBefore = command()), true);
        addEventListener("pointermove", () => (window.graphFollowed = command() !== window.commandBefore));
      });
      const times = await dragAcross(page, (await page.locator("#tracks").boundingBox()).y + 10, () => window.graphFollowed);
      if (!(await page.evaluate(() => location.hash)).includes("range=")) throw new Error("the drag selected no range");
      return times;
    },
  },
  // A drag over its overview only zooms the chart of one thread.
  speedscope_timeline: {
    url: (file) => speedscopeUrl(file, "time-ordered"),
    drawn: "firstLabel",
    drag: (page) => dragAcross(page, 80),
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
    for (const what of ["search", "zoom", "drag"]) {
      for (const time of [(await viewers[kind][what]?.(page)) ?? []].flat()) console.log(kind, what, time);
    }
  } finally {
    await context.close();
  }
}

const [rounds, ...subjects] = process.argv.slice(2);
// speedscope needs WebGL, which without a GPU is drawn by the CPU.
const browser = await chromium.launch({ executablePath, args: [...FLAGS, "--enable-unsafe-swiftshader"] });
for (const subject of subjects) {
  const [kind, file] = subject.split(":");
  const isOurs = kind === "report" || kind === "timeline";
  try {
    const url = viewers[kind].url(resolve(file));
    for (let round = 0; round < Number(rounds); round++) {
      const start = Date.now();
      await measure(browser, kind, url);
      if (!isOurs && Date.now() - start > SLOW_MS) break;
    }
  } catch (error) {
    console.error(`${kind}: ${error.message.split("\n")[0]}`);
    if (isOurs) process.exitCode = 1;
  }
}
await browser.close();
