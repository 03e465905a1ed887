// The picture, with and without scripts.
import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";

import { boxNamed, boxes, browserTest, chromiumTest, draw, sampleProfile, scratchFile, textOf } from "./browser.mjs";

const STATIC = { javaScriptEnabled: false };
const spilling = async (page) => (await boxes(page)).filter((box) => box.spills);

for (const name of ["python", "rustc", "node"]) {
  browserTest(`${name}: the first screen is full, and no label spills at any width`, async (open) => {
    const url = draw(sampleProfile(name));
    for (const options of [STATIC, {}]) {
      const page = await open(url, options);
      const all = await boxes(page);
      const wide = all.filter((box) => box.width > 0.1 * all[0].width);
      assert.ok(wide.length > 20 && all.length < 3000);
      assert.deepEqual(wide.filter((box) => box.y < 0 || box.y + box.height > 800 || !box.label), []);
      for (const width of [400, 900, 2200]) {
        await page.setViewportSize({ width, height: 800 });
        if (options !== STATIC) await page.waitForFunction((w) => document.documentElement.width.baseVal.value === w, width);
        const root = await boxNamed(page, "all");
        assert.ok(root.x + root.width <= width && root.width > 0.95 * (options === STATIC ? Math.min(width, 1200) : width));
        assert.deepEqual(await spilling(page), []);
      }
    }
  });
}

browserTest("the viewer draws exactly what the static picture shows", async (open) => {
  const decimals = "a;b 0.004\na;c 1.25\nd;--;関数::名前の長い関数 0.05\n";
  const bytes = '# pflame {"unit":"bytes","samples":999,"weight":9000000}\na 900\nb 30000\nc 2000000\n';
  for (const [folded, ...options] of [
    [sampleProfile("python")],
    [sampleProfile("rustc"), "--inverted", "--sort=weight", "--colordiffusion"],
    [sampleProfile("node"), "--minwidth=0.2%", "--full-height", "--truncate-text-right"],
    [decimals, "--flamechart", "--colors=chain", "--total=2", "--factor=3"],
    [bytes, "--reverse", "--minwidth=0"],
  ]) {
    const url = draw(folded, "--width=1200", ...options);
    const read = async (page) => ({
      boxes: (await boxes(page)).map(({ title, label, fill, y }) => [title, label, fill, y].join("|")),
      cuts: await textOf(page, "#cuts").then((text) => text.replaceAll("\n", "")),
    });
    assert.deepEqual(await read(await open(url)), await read(await open(url, STATIC)));
  }
});

browserTest("the viewer keeps labels inside in a font that is wider than expected", async (open) => {
  const folded = Array.from({ length: 9 }, (_, i) => `${"W".repeat(40)}${i} ${i + 1}\n`).join("");
  const page = await open(draw(folded, "--fonttype=DejaVu Sans"));
  assert.ok((await boxes(page)).filter((box) => box.label.startsWith("WW")).length > 5);
  assert.deepEqual(await spilling(page), []);
});

browserTest("in an img it has its own size, and shows its boxes", async (open) => {
  const url = draw("a 1\n", "--colors=blue");
  const page = await open(pathToFileURL(scratchFile("html", "")).href);
  const svg = await (await open(url, STATIC)).content();
  const seen = await page.evaluate(async (source) => {
    const image = new Image();
    image.src = `data:image/svg+xml,${encodeURIComponent(source)}`;
    await image.decode();
    const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
    context.drawImage(image, 0, 0);
    const [red, green, blue] = context.getImageData(600, 50, 1, 1).data;
    return { width: image.width, isBlue: red === green && blue > red + 50 };
  }, svg);
  assert.deepEqual(seen, { width: 1200, isBlue: true });
});

chromiumTest("the theme follows the reader unless one was chosen", async (open) => {
  for (const [theme, colorScheme, isDark] of [
    ["auto", "light", false],
    ["auto", "dark", true],
    ["light", "dark", false],
    ["dark", "light", true],
  ]) {
    const page = await open(draw("a 1\n", `--theme=${theme}`), { ...STATIC, colorScheme });
    const redOf = (id) => page.evaluate((query) => Number(getComputedStyle(document.querySelector(query)).fill.match(/\d+/)), id);
    assert.deepEqual([(await redOf("#background")) < 50, (await redOf("#title")) > 200], [isDark, isDark]);
  }
});
