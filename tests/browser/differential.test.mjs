// Differentials in the SVG's viewer.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";

import { boxNamed, boxes, browserTest, clickOn, draw, pointAt, sampleProfile, scratchFile, search, textOf } from "./browser.mjs";

const SMALL = "m;p 10 10\nm;p;added 0 15\nm;p;child 20 40\nm;p;gone;leaf 25 0\nm;q 100 35\n";

/** A real profile against a copy in which some stacks are heavier, lighter, renamed or gone. */
function realDifferential(...options) {
  const before = sampleProfile("node").toString();
  const after = before
    .replace(/^([^#].*) (\d+)$/gm, (line, stack, weight) => `${stack} ${weight * ((stack.length % 5) / 2)}`)
    .replace(/"weight":\d+/, '"weight":9000000000')
    .replaceAll("*fib", "*fibonacci");
  const files = [before, after].map((text) => scratchFile("folded", text));
  return execFileSync("pdelta", [...options, ...files], { maxBuffer: 1 << 28 });
}

browserTest("the viewer draws a differential exactly as the static picture does", async (open) => {
  for (const [folded, ...options] of [
    [realDifferential()],
    [realDifferential("-n"), "--negate", "--reverse"],
    ["a 1.5 2\nb 3 0\na 4 0\nc;d 0.25 900\n", "--flamechart", "--total=1000", "--factor=3"],
  ]) {
    const url = draw(folded, "--width=1200", ...options);
    const read = async (page) => (await boxes(page)).map(({ title, fill, classes, y }) => [title, fill, classes, y]);
    const [live, still] = [await read(await open(url)), await read(await open(url, { javaScriptEnabled: false }))];
    assert.ok(still.some((box) => box[2].includes("removed")));
    assert.deepEqual(live, still);
  }
});

browserTest("removed paths stay when zooming, and the details and searches give both sides", async (open) => {
  const page = await open(draw(SMALL));
  const fillOf = (query) => page.evaluate((selector) => getComputedStyle(document.querySelector(selector)).fill, query);

  await clickOn(page, "p");
  const [p, gone] = [await boxNamed(page, "p"), await boxNamed(page, "gone")];
  assert.ok(Math.abs(gone.width / p.width - 25 / 90) < 0.01);
  assert.deepEqual((await boxNamed(page, "added")).classes, ["new"]);
  assert.match(await fillOf("#frames .removed > rect"), /#hatch/);
  await pointAt(page, "p");
  assert.match(await textOf(page, "#details"), /p \(65 samples, 65.0%; \+10 samples from 55, \+18.2%; self unchanged\)$/);

  await clickOn(page, "gone");
  assert.equal((await boxNamed(page, "leaf")).width, p.width);
  await page.keyboard.press("0");
  await page.keyboard.press("x");
  assert.equal(await search(page, "leaf|added"), "Matched: 16.1% \u2192 15.0%");
  assert.equal(await fillOf("#frames .removed.match > rect"), "rgb(240, 124, 240)");
});
