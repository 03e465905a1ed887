// The heap's size in the report's timeline.
import assert from "node:assert/strict";

import { browserTest, textOf } from "./browser.mjs";
import { assertPipelineGivesView, assertTableIsPreports, labels, openReport, report, tool } from "./report.mjs";

const MIB = 1 << 20;
const record = (event, seconds, bytes, name) => `app 7/7 ${(100 + seconds).toFixed(6)}: ${bytes} heap-${event}:\n\t10 ${name} (/app)\n\t20 main (/app)\n\n`;

/* Four seconds: nothing, then 4 MiB, then 8 MiB, and then all but 2 MiB is freed. */
const STREAM = [
  '# pflame {"time_origin":100000000000,"sampler":"heap","first_event":"heap-peak"}\n',
  record("allocated", 1.5, 4 * MIB, "load"),
  record("allocated", 2.5, 4 * MIB, "index"),
  record("peak", 2.5, 8 * MIB, "both"),
  `# pflame {"samples":3,"duration":4000000000,"heap_peak":${8 * MIB},"heap_allocated":${8 * MIB},"heap_size_step":1000000000,"heap_sizes":"${[0, 4, 8, 2].map((size) => size * MIB)}"}\n`,
].join("");

/** Where a share of the time lies on the curve's row. */
function spot(page, share) {
  return page.evaluate((across) => {
    const { x, y, width, height } = document.querySelector("#heap canvas").getBoundingClientRect();
    return [Math.round(x + across * width), Math.round(y + height / 2)];
  }, share);
}

async function drag(page, from, to) {
  await page.mouse.move(...(await spot(page, from)));
  await page.mouse.down();
  await page.mouse.move(...(await spot(page, to)), { steps: 2 });
  await page.mouse.up();
}

/** The painted height in the middle of each quarter, in eighths of the tallest. */
function heights(page) {
  return page.evaluate(() => {
    const canvas = document.querySelector("#heap canvas");
    const painted = [1, 3, 5, 7].map((eighth) => canvas.getContext("2d").getImageData(Math.floor((eighth * canvas.width) / 8), 0, 1, canvas.height).data.filter((value, at) => at % 4 === 3 && value).length);
    return painted.map((height) => Math.round((8 * height) / Math.max(...painted)));
  });
}

browserTest("the heap's size is drawn, and a range shows what was allocated in it", async (open) => {
  const page = await openReport(open, report(tool(STREAM, "pcollapse", "--timeline")));
  assert.deepEqual(await heights(page), [0, 4, 8, 2]);
  await page.mouse.move(...(await spot(page, 0.9)));
  assert.match(await textOf(page, "#tooltip"), /^HeapAt 3\.[56]\d* s: 2\.00 MiB in use$/);
  await drag(page, 0.3, 0.7);
  assert.match(await textOf(page, "#range"), /heap 4\.00 MiB → 8\.00 MiB$/);
  await drag(page, 0.1, 0.45);
  assert.equal(await labels(page), "all app main load");
  await assertTableIsPreports(page, await assertPipelineGivesView(page));
});

browserTest("a report of the peak has the curve, and says how to get ranges", async (open) => {
  const page = await openReport(open, report(tool(STREAM, "pcollapse", "--timeline", "--event-filter", "heap-peak")));
  assert.deepEqual(await heights(page), [0, 4, 8, 2]);
  assert.match(await textOf(page, "#range"), /at the peak.*--event-filter heap-allocated/);
  await drag(page, 0.1, 0.45);
  assert.match(await textOf(page, "#range"), /heap 0 bytes → 4\.00 MiB · .*at the peak.*--event-filter heap-allocated/);
});

browserTest("a heap's track is not named after its most frequent records", async (open) => {
  const slices = Array.from({ length: 200 }, (_, i) => record("allocated", i / 50, MIB, "large") + record("allocated", i / 50 + 0.0001, 16, "small"));
  const page = await openReport(open, report(tool(STREAM.replace("\n", `\n${slices.join("")}`), "pcollapse", "--timeline")));
  assert.deepEqual(await page.evaluate(() => [...document.querySelectorAll(".track canvas")].map((canvas) => canvas.labels)), [[]]);
});
