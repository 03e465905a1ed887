// What the browser tests share: Chromium and Firefox, graphs made by the pflame on PATH, and ways to read them.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

import { executablePath, firefoxPath, FLAGS, shellPath } from "./executables.mjs";
import { launchFirefox, newFirefoxPage } from "./firefox.mjs";

const playwright = await import("playwright-core").catch(() => undefined);

/* Each is started by the first test that needs it. */
const ENGINES = [
  {
    name: "chromium",
    path: executablePath,
    launch: () => playwright.chromium.launch({ executablePath: shellPath ?? executablePath, args: FLAGS }),
    newPage: async (browser, options) => (await browser.newContext(options)).newPage(),
  },
  {
    name: "firefox",
    path: firefoxPath,
    launch: () => launchFirefox(playwright.default, firefoxPath),
    newPage: (browser, options) => newFirefoxPage(browser, options, scratchFile),
  },
].filter(({ name }) => name === (process.env.TEST_BROWSER ?? name));

const folder = mkdtempSync(join(tmpdir(), "pflame-test-"));
let fileCount = 0;

after(async () => {
  for (const { browser } of ENGINES) await browser?.close();
  rmSync(folder, { recursive: true });
});

/** Writes a scratch file, and returns its path. */
export function scratchFile(extension, contents) {
  const path = join(folder, `${fileCount++}.${extension}`);
  writeFileSync(path, contents);
  chmodSync(path, 0o644);
  return path;
}

/** Runs pflame on folded stacks, and returns the graph's URL. */
export function draw(folded, ...options) {
  const path = scratchFile("svg", "");
  execFileSync("pflame", ["-q", "-o", path, ...options], { input: folded });
  return pathToFileURL(path).href;
}

/** The folded stacks of a profile in sample-data/. */
export function sampleProfile(name) {
  const path = fileURLToPath(new URL(`../../sample-data/${name}.perf.zst`, import.meta.url));
  const maxBuffer = 1 << 28;
  const input = execFileSync("pcollapse", ["-q", "--all", "--mark-inlined", "--meta", path], { maxBuffer });
  return execFileSync("pdemangle", { input, maxBuffer });
}

/* What the running test's pages have done wrong. */
const problems = [];

async function newPage(engine, url, { before, ...options }) {
  engine.browser ??= await engine.launch();
  const page = await engine.newPage(engine.browser, { viewport: { width: 1280, height: 800 }, offline: true, ...options });
  // Firefox reports what the policy of a test's server blocks.
  page.on("pageerror", (error) => (url.startsWith("http:") && error.message.includes("violates")) || problems.push(error.message));
  page.on("request", (request) => /^(file|blob|data):/.test(request.url()) || request.url() === url || problems.push(request.url()));
  if (before) await page.addInitScript(before);
  return page;
}

/**
 * A test that gets open(url, options), which returns a page of 1280x800 once the viewer has started.
 * The options are those of a Playwright context, and `before`, a function to run ahead of the page's
 * scripts. Any script error or further request fails the test. Starting a page costs more than most
 * tests, so those that give `isShared`, and the same options, take turns with one.
 */
export function browserTest(name, body) {
  for (const engine of ENGINES) testIn(engine, name, body);
}

/** For what Firefox's driver cannot emulate: touch, and the system's theme. */
export function chromiumTest(name, body) {
  for (const engine of ENGINES) if (engine.name === "chromium") testIn(engine, name, body);
}

function testIn(engine, name, body) {
  const skip = (!engine.path && `${engine.name} is not on PATH`) || (!playwright && "playwright-core is not installed; run make deps");
  test(`${name} (${engine.name})`, { skip, timeout: 120000 }, async () => {
    const contexts = [];
    const open = async (url, { isShared, ...options } = {}) => {
      const page = isShared ? (engine.sharedPage ??= await newPage(engine, url, options)) : await newPage(engine, url, options);
      if (isShared) await page.bringToFront().then(() => page.mouse.move(0, 0));
      else contexts.push(page.context());
      await page.goto(url);
      if (options.javaScriptEnabled !== false && /\.svg\b/.test(url)) await started(page);
      return page;
    };
    try {
      await body(open);
    } finally {
      await Promise.all(contexts.map((context) => context.close()));
      assert.deepEqual(problems.splice(0), []);
    }
  });
}

export function started(page) {
  return page.waitForSelector("svg.live", { state: "attached" });
}

/** Every box, with its place in the window and whether its label stays inside it. */
export function boxes(page) {
  return page.evaluate(() =>
    [...document.querySelectorAll("#frames > *")].map((box) => {
      const [title, rect, text] = box.children;
      const { x, y, width, height } = rect.getBoundingClientRect();
      // Firefox pads the bounds of a text.
      const [left, room] = [text.x.baseVal[0]?.value, rect.getBBox()];
      return {
        title: title.textContent,
        name: title.textContent.replace(/ \([^(]*\)$/, ""),
        label: text.textContent,
        fill: rect.getAttribute("fill"),
        classes: [...box.classList],
        spills: text.textContent !== "" && (left < room.x || left + text.getComputedTextLength() > room.x + room.width),
        ...{ x, y, width, height },
      };
    }),
  );
}

export async function boxNamed(page, name) {
  const found = (await boxes(page)).find((box) => box.name === name);
  assert.ok(found, `no box is called ${name}`);
  return found;
}

export async function names(page) {
  return (await boxes(page)).map((box) => box.name);
}

export async function pointAt(page, name) {
  const { x, y, width, height } = await boxNamed(page, name);
  await page.mouse.move(x + width / 2, y + height / 2);
}

export async function clickOn(page, name) {
  await pointAt(page, name);
  await page.mouse.down();
  await page.mouse.up();
}

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/** Types a search as a reader would, and returns what the page says of it. */
export async function search(page, pattern) {
  await page.keyboard.press("Control+f");
  await page.keyboard.insertText(pattern);
  return answerIn(page, "#matched");
}

/** The text of an element that tells of a search, once that has ended. */
export async function answerIn(page, selector) {
  for (;;) {
    const text = await textOf(page, selector);
    if (text !== "Searching\u2026") return text;
  }
}

export function textOf(page, selector) {
  return page.evaluate((query) => document.querySelector(query).textContent, selector);
}
