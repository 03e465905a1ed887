// The report's timeline.
import assert from "node:assert/strict";

import { browserTest, chromiumTest, press, scratchFile, search, textOf } from "./browser.mjs";
import { assertPipelineGivesView, assertTableIsPreports, boxCalled, clickBox, clickElement, labels, openReport, pointAtBox, pressButton, report, tool } from "./report.mjs";

const MS = 1e6;

/** Samples as prec writes them. Times are in ms, and a stack is given from its root. */
function sample(thread, ids, at, length, stack) {
  const frames = stack.split(";").reverse().map((name) => `\t1000 ${name} (/app)\n`);
  return `${thread} ${ids} ${stack.endsWith("[off-cpu]") ? "" : "[000] "}${(100 + at / 1000).toFixed(6)}: ${length * MS} wall-clock:\n${frames.join("")}\n`;
}

function run(thread, ids, from, to, stack) {
  return Array.from({ length: to - from }, (_, i) => sample(thread, ids, from + i, 1, stack)).join("");
}

function collapse(...samples) {
  return tool(`# pflame {"event":"wall-clock","unit":"ns"}\n${samples.join("")}`, "pcollapse", "--timeline");
}

/* "janitor" holds the lock in compact() from 1.0 s to 1.3 s of two. */
const STALL = collapse(
  run("server", "7/8", 0, 1000, "server_main;serve"),
  sample("server", "7/8", 1000, 300, "server_main;lock;__lll_lock_wait;[off-cpu]"),
  run("server", "7/8", 1300, 2000, "server_main;serve"),
  sample("janitor", "7/9", 0, 1000, "janitor_main;sleep;[off-cpu]"),
  run("janitor", "7/9", 1000, 1300, "janitor_main;compact"),
  sample("janitor", "7/9", 1300, 700, "janitor_main;sleep;[off-cpu]"),
  sample("app", "7/7", 0, 2000, "main;join;[off-cpu]"),
);

const titles = (page) => page.evaluate(() => [...document.querySelectorAll(".track .pick")].map((pick) => [...pick.children].map((part) => part.textContent).join(" ")));
const trackLabels = (page) => page.evaluate(() => [...document.querySelectorAll(".track canvas")].map((canvas) => canvas.labels.map(({ text }) => text).join(", ")));
const field = (page, name) => page.evaluate((key) => new URLSearchParams(location.hash.slice(1)).get(key), name);

/** Where a share of the window lies on a row. */
function spot(page, share, row = 0) {
  return page.evaluate(
    ([across, down]) => {
      const { x, y, width, height } = document.querySelectorAll(".track canvas")[down].getBoundingClientRect();
      return [Math.round(x + across * width), Math.round(y + height / 2)];
    },
    [share, row],
  );
}

async function drag(page, from, to) {
  await page.mouse.move(...(await spot(page, from)));
  await page.mouse.down();
  await page.mouse.move(...(await spot(page, to)), { steps: 2 });
  await page.mouse.up();
}

async function assertSpan(page, name, expected, tolerance = 0.006) {
  const span = `${await field(page, name)}`.split(",").map(Number);
  assert.ok(expected.every((seconds, end) => Math.abs(span[end] - seconds) <= tolerance), `the ${name} is ${span}, not ${expected}`);
}

browserTest("a file's label is on its process, and not on each thread", async (open) => {
  const page = await openReport(open, report(tool(STALL, "pmerge", "--label", "-", scratchFile("folded", STALL))));
  const rows = await titles(page);
  assert.deepEqual(rows.slice(rows.indexOf("stdin: app (7) ×2")).slice(0, 3), ["stdin: app (7) ×2", "server 8", "janitor 9"]);
});

browserTest("a stall is named on its tracks, and one click selects it", async (open) => {
  const page = await openReport(open, report(STALL));
  assert.deepEqual(await titles(page), ["server 8", "janitor 9", "Idle threads ×1"]);
  assert.deepEqual((await trackLabels(page)).slice(0, 2), ["serve, blocked in lock, serve", "blocked in sleep, compact, blocked in sleep"]);
  await page.mouse.move(...(await spot(page, 0.55)));
  assert.match(await textOf(page, "#tooltip"), /^server 8At 1\.\d+ s: blocked for 300 ms__lll_lock_waitlockserver_mainRunning meanwhile:compact · janitor$/);
  await drag(page, 0.1, 0.9);
  await page.mouse.click(...(await spot(page, 0.55)));
  await assertSpan(page, "range", [1, 1.3]);
  assert.ok((await boxCalled(page, "compact")).width > 0.3 * (await boxCalled(page, "all")).width);
  await assertTableIsPreports(page, await assertPipelineGivesView(page));
});

browserTest("the mouse selects, moves, resizes and zooms a range, and Back undoes it", async (open) => {
  const page = await openReport(open, report(STALL));
  for (const [from, to, expected] of [[0.4, 0.2, [0.4, 0.8]], [0.3, 0.5, [0.8, 1.2]], [0.6, 0.7, [0.8, 1.4]], [0.4, 0.45, [0.9, 1.4]], [0.5, 0.99, [1.5, 2]]]) {
    await drag(page, from, to);
    await assertSpan(page, "range", expected);
  }
  await page.goBack();
  await page.mouse.dblclick(...(await spot(page, 0.6)));
  await assertSpan(page, "window", [0.85, 1.45], 0.01);
  await assertSpan(page, "range", [0.9, 1.4]);
  await press(page, "-");
  await assertSpan(page, "window", [0.2, 2], 0.03);
  await pressButton(page, "Clear");
  assert.equal(await page.evaluate(() => location.hash), "");
});

browserTest("keys do the same, and the command gives the range of the selected threads", async (open) => {
  const page = await openReport(open, `${report(STALL)}#range=1.05,1.25`);
  await press(page, "o", "ArrowRight", "Shift+ArrowRight", "ArrowDown", " ");
  assert.equal(await textOf(page, "#range"), "1.090 s to 1.330 s (240 ms) · 1 of 3 threads");
  assert.match(await textOf(page, "#pipeline"), /^pcollapse --timeline \S+ \| pfocus --range 1.09,1.33 --thread 9 \| pflame/);
  assert.match(`${await assertPipelineGivesView(page)}`, /\njanitor;janitor_main;compact 210000000\njanitor;janitor_main;sleep;\[off-cpu\] 30000000\n$/);
  await press(page, "o", "ArrowDown", "Enter", "+");
  assert.equal((await titles(page)).at(-1), "app 7");
  await assertSpan(page, "window", [1.066, 1.354]);
  await clickElement(page, ".pick", "server");
  await clickElement(page, ".name", "compact");
  assert.equal(await textOf(page, "#function-figures"), "Total 210 ms, 43.8% · Self 210 ms, 43.8%");
  await press(page, "h");
  await assertTableIsPreports(page, await assertPipelineGivesView(page));
  await page.goto(page.url().replace(/#.*/, "#range=9,x&window=3,1&thread=77"));
  assert.equal(await textOf(page, "#zoom-figures"), "6.00 s, 100%");
});

browserTest("a search, or the selected function, lights up where it ran", async (open) => {
  const page = await openReport(open, report(STALL, "--search-color=#010203"));
  const solidShares = () =>
    page.evaluate(() =>
      [...document.querySelectorAll(".track canvas")].map((canvas) => {
        const { data } = canvas.getContext("2d").getImageData(0, canvas.height - 2, canvas.width, 1);
        return Math.round((100 * data.filter((alpha, at) => at % 4 === 3 && alpha === 255).length) / canvas.width);
      }),
    );
  await search(page, "compact");
  assert.deepEqual(await solidShares(), [0, 15, 0]);
  await press(page, "Escape");
  await clickElement(page, ".name", "serve");
  assert.deepEqual(await solidShares(), [85, 0, 0]);
});

browserTest("the chart is on the clock, with gaps", async (open) => {
  const folded = collapse(run("t", "1/1", 0, 100, "main;a"), run("t", "1/1", 300, 400, "main;b"), run("u", "1/2", 0, 50, "other"));
  const page = await openReport(open, report(folded));
  await pressButton(page, "Chart");
  assert.equal(await labels(page), "all t main a t main b");
  const [all, b] = [await boxCalled(page, "all"), await boxCalled(page, "b")];
  assert.deepEqual([(b.x - all.x) / all.width, b.width / all.width].map((share) => share.toFixed(2)), ["0.75", "0.25"]);
  assert.equal(await pointAtBox(page, "b"), "b | When | 0.300 s to 0.400 s (100 ms)");
  await clickBox(page, "b");
  assert.deepEqual([await field(page, "range"), await labels(page)], ["0.3,0.4", "all t main b"]);
  await assertPipelineGivesView(page);
  await press(page, "0");
  await clickElement(page, ".pick", "u");
  assert.equal(await labels(page), "all u other");
});

browserTest("a thousand threads fold into a few rows, by process", async (open) => {
  const threads = Array.from({ length: 1000 }, (_, i) =>
    i < 600 ? run(`http-${i}`, `50/${100 + i}`, i, i + 3, "work") : sample(`spare-${i}`, `50/${100 + i}`, 0, 600, "park;[off-cpu]"),
  );
  const others = run("web", "50/50", 0, 9, "accept") + run("db", "60/60", 0, 99, "query") + run("wal", "60/61", 0, 9, "flush");
  const page = await openReport(open, report(collapse(...threads, others)));
  assert.deepEqual(await titles(page), ["web (50) ×601", "http-* ×600", "web 50", "db (60) ×2", "db 60", "wal 61", "Idle threads ×400"]);
  await page.mouse.move(...(await spot(page, 0.5, 1)));
  assert.match(await textOf(page, "#tooltip"), /runningwork · \d+ threads$/);
  await clickElement(page, ".pick", "db (60)");
  assert.equal(await field(page, "thread"), "60,61");
  await clickElement(page, "[aria-label^='Threads of http']");
  const shown = await titles(page);
  assert.ok(shown[2] === "http-0 100" && shown.length < 20);
});

chromiumTest("on a phone, a finger selects a range, and two zoom", async (open) => {
  const page = await openReport(open, report(STALL), { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true });
  const session = await page.context().newCDPSession(page);
  const touch = async (...stages) => {
    for (const [stage, shares] of stages.entries()) {
      const points = await Promise.all(shares.map((share) => spot(page, share)));
      await session.send("Input.dispatchTouchEvent", { type: stage ? "touchMove" : "touchStart", touchPoints: points.map(([x, y], id) => ({ x, y, id })) });
    }
    await session.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  };
  await page.touchscreen.tap(...(await spot(page, 0.55)));
  await page.waitForFunction(() => location.hash);
  await assertSpan(page, "range", [1, 1.3], 0.02);
  await touch([0.2], [0.4], [0.5]);
  await assertSpan(page, "range", [0.4, 1], 0.02);
  await touch([0.4, 0.6], [0.3, 0.7], [0.1, 0.9]);
  await assertSpan(page, "window", [0.75, 1.25], 0.02);
  await assertSpan(page, "range", [0.4, 1], 0.02);
  assert.ok(await page.evaluate(() => document.querySelector("#app").scrollWidth <= 360));
});
