// Zoom, search, keys and the URL.
import assert from "node:assert/strict";

import { answerIn, boxNamed, boxes, browserTest, clickOn, draw, names, pointAt, press, scratchFile, search, started, textOf } from "./browser.mjs";

const SMALL = `# pflame {"event":"cpu-clock","unit":"ns","samples":1000,"weight":1000000000}
main;parse;lex;lex 100000000
main;parse;lex 100000000
main;parse;Read_[k] 50000000
main;parse 50000000
main;run;eval 600000000
main;run;lex 100000000
`;
const tower = (count, name) => Array.from({ length: count }, (_, i) => name + (i + 1)).join(";");
const withClass = async (page, name) => (await boxes(page)).filter((box) => box.classes.includes(name)).map((box) => box.name);
const zoomed = async (page) => (await boxes(page)).find((box) => !box.classes.includes("caller")).name;

browserTest("pointing at a box gives its details", async (open) => {
  const page = await open(draw(SMALL, "--nametype=Frame:"));
  await pointAt(page, "parse");
  assert.equal(await textOf(page, "#details"), "Frame: parse (300 ms, 300 samples, 30.0%) · self 50.0 ms, 5.00%");
  await pointAt(page, "Read");
  assert.match(await textOf(page, "#details"), /^Frame: Read .* · kernel$/);
});

browserTest("a click zooms, and a caller, the button or Back zooms out", async (open) => {
  const page = await open(draw(SMALL));
  const whole = await boxes(page);
  await clickOn(page, "parse");
  assert.deepEqual(await names(page), ["all", "main", "parse", "Read", "lex", "lex"]);
  assert.deepEqual(await withClass(page, "caller"), ["all", "main"]);
  assert.equal(Math.round((await boxNamed(page, "lex")).width), (1260 * 2) / 3);
  await clickOn(page, "main");
  assert.equal(await zoomed(page), "main");
  await page.goBack();
  assert.equal(await zoomed(page), "parse");
  await page.click("#unzoom");
  assert.deepEqual(await boxes(page), whole);
});

browserTest("a search counts nested matches once", async (open) => {
  const page = await open(draw(SMALL, "--search-color=#010203"));
  await press(page, "x", "i");
  assert.equal(await search(page, "^lex$"), "Matched: 30.0%");
  assert.deepEqual(await withClass(page, "match"), ["lex", "lex", "lex"]);
  assert.equal(await page.evaluate(() => getComputedStyle(document.querySelector(".match rect")).fill), "rgb(1, 2, 3)");
  assert.equal(await search(page, "lex|parse"), "Matched: 40.0%");
  assert.equal(await search(page, ".*l.*e.*x.*|^p.*(r|z)s.*e$"), "Matched: 40.0%");
  assert.equal(await search(page, "le.*ex|x.*^l|l[.*]x"), "No match");
  assert.equal(await search(page, "^Read$"), "Matched: 5.00%");
  assert.equal(await search(page, "_\\[k\\]"), "Matched: 5.00%");
  assert.equal(await search(page, "all"), "No match");
  assert.equal(await search(page, "read"), "No match");
  await press(page, "Control+i");
  assert.equal(await answerIn(page, "#matched"), "Matched: 5.00%");
  await clickOn(page, "parse");
  assert.equal(await textOf(page, "#matched"), "Matched: 5.00% (16.7% of zoom)");
});

browserTest("a pattern that is no regular expression is plain text", async (open) => {
  const page = await open(draw("f(int) 1\nf(long) 3\n"));
  await press(page, "x");
  assert.equal(await search(page, "f(i"), "Matched as plain text: 25.0%");
});

browserTest("frames too thin to draw can be found and zoomed into", async (open) => {
  const thin = Array.from({ length: 1000 }, (_, i) => `m;thin${i};leaf${i} 1\n`).join("");
  const page = await open(draw(`m;wide 99000\n${thin}`));
  assert.deepEqual(await names(page), ["all", "m", "wide"]);
  await press(page, "x");
  assert.equal(await search(page, "thin|leaf"), "Matched: 1.00%");
  await search(page, "thin77$");
  assert.notEqual(await page.getAttribute("#hidden-matches", "d"), "");
  await press(page, "Enter");
  assert.deepEqual(await names(page), ["all", "m", "thin77", "leaf77"]);
});

browserTest("the top of a cut tower is reached by its mark, by search and at full height", async (open) => {
  const page = await open(draw(`m;wide 97\nm;${tower(200, "t")} 3\n`));
  assert.ok(!(await names(page)).includes("t200"));
  await page.click("#cuts path");
  assert.ok((await names(page)).includes("t200"));
  assert.match((await names(page))[1], /^… \d+ frames$/);

  await press(page, "0");
  assert.equal(await search(page, "t200"), "Matched: 3.00%");
  assert.equal(await page.getAttribute("#cuts path", "class"), "match");

  await press(page, "Escape", "h");
  assert.ok((await names(page)).includes("t200"));
  await page.waitForFunction(() => Math.abs(document.querySelector("#header .backing").getBoundingClientRect().y) < 1);
  assert.ok((await boxNamed(page, "all")).y < 800);
});

browserTest("keys move, zoom and search", async (open) => {
  const page = await open(draw(SMALL));
  await press(page, "ArrowUp", "ArrowUp", "ArrowUp");
  assert.match(await textOf(page, "#details"), /^Function: run /);
  await press(page, "ArrowLeft", "ArrowUp", "Enter");
  assert.deepEqual(await names(page), ["all", "main", "parse", "lex", "lex"]);
  await press(page, "Backspace");
  assert.equal(await zoomed(page), "parse");
  await press(page, "Escape", "/", "l", "e", "x", "Enter");
  assert.deepEqual(await withClass(page, "caller"), ["all", "main", "parse"]);
  await press(page, "Enter");
  assert.deepEqual(await withClass(page, "caller"), ["all", "main", "run"]);
  await press(page, "Escape", "?");
  assert.equal(await textOf(page, "#matched"), "");
  assert.ok(await page.isVisible("#help"));
  await press(page, "Escape", "Escape");
  assert.equal(await zoomed(page), "all");
});

browserTest("the URL keeps the view, also for a graph that was made again", async (open) => {
  const page = await open(draw(SMALL));
  await clickOn(page, "run");
  await search(page, "E&V|%|EVAL");
  await page.click("#regex");
  await answerIn(page, "#matched");
  const before = await boxes(page);
  await page.reload();
  await started(page);
  await answerIn(page, "#matched");
  assert.deepEqual(await boxes(page), before);
  assert.deepEqual(await withClass(page, "match"), ["eval"]);

  assert.equal(await zoomed(await open(draw(`${SMALL}a;b;c 1\n`) + new URL(page.url()).hash)), "run");
  assert.equal(await zoomed(await open(`${draw(SMALL)}#z=1e9&f=absent`)), "all");
  assert.equal(await answerIn(await open(`${draw(SMALL)}?s=eval`), "#matched"), "Matched: 60.0%");
});

browserTest("names stay text", async (open) => {
  const awkward = ["</script><script>throw 1</script>", "]]>&amp\"'", "<img src=x onerror=alert(1)>", "__proto__"];
  const page = await open(draw(Buffer.from(`${awkward.join(";")};\xff\x01 1\n`, "latin1")));
  for (const name of awkward) await clickOn(page, name);
  assert.deepEqual(await names(page), ["all", ...awkward, "\ufffd\ufffd"]);
});

browserTest("--nameattr survives a redraw", async (open) => {
  const attributes = scratchFile("txt", "f\tid=details\ttitle=Mine\ng\thref=#linked\n");
  const page = await open(draw("m;f;g 1\n", "--nameattr", attributes));
  await clickOn(page, "Mine");
  assert.equal(await zoomed(page), "Mine");
  await clickOn(page, "g");
  await page.waitForURL(/#linked$/);
});

browserTest("a stack of 100,000 frames and a name of a megabyte", async (open) => {
  const page = await open(draw(`${tower(100000, "f")} 1\nns::${"x".repeat(1 << 20)}end 1\n`));
  assert.ok((await names(page)).length < 500);
  assert.equal(await search(page, "xend"), "Matched: 50.0%");
  await search(page, "f100000");
  await press(page, "Enter");
  assert.deepEqual((await names(page)).slice(-2), ["f99999", "f100000"]);
});

browserTest("a million nodes keep the DOM small", async (open) => {
  const lines = Array.from({ length: 1000000 }, (_, i) => `a${Math.floor(i / 1000)};b${i % 1000} 1\n`);
  const page = await open(draw(lines.join("")));
  assert.ok((await page.evaluate(() => document.querySelectorAll("*").length)) < 5000);
  await press(page, "x");
  assert.equal(await search(page, "^b1\\d\\d$"), "Matched: 10.0%");
  await press(page, "Enter");
  assert.deepEqual(await names(page), ["all", "a0", "b100"]);
});
