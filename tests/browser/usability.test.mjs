// What a new user tries first: pasted names, double clicks, the keyboard, saved files and a phone.
import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";

import { answerIn, boxNamed, boxes, browserTest, draw, names, press, scratchFile, search, textOf } from "./browser.mjs";
import { boxCalled, clickBox, clickElement, crumbs, labels, openReport, pointAtBox, pressButton, report, save, tableRows, tool } from "./report.mjs";

const LIBZ = "main;[libz.so.1.2.13] 1\nmain;Inflate 3\n";
const NESTED = "main;parse;lex 30\nmain;run;eval 70\n";

browserTest("a pasted name is text, and case is ignored, in the SVG and the report alike", async (open) => {
  const svg = await open(draw(LIBZ));
  assert.deepEqual([await search(svg, "[libz.so.1.2.13]"), await search(svg, "inflate")], ["Matched: 25.0%", "Matched: 75.0%"]);
  const page = await openReport(open, report(LIBZ));
  assert.deepEqual([await search(page, "inflate"), await search(page, "[libz.so.1.2.13]")], ["75.0% · 1 place", "25.0% · 1 place"]);
  await press(page, "Escape", "l");
  await page.keyboard.insertText("[libz.so.1.2.13]");
  assert.equal(await textOf(page, "#function-count"), "1 function");
  await openReport(open, report(LIBZ) + new URL(page.url()).hash);
  assert.equal(await textOf(page, "#function-count"), "1 function");
});

browserTest("a link that names no syntax has a regular expression, with its own case rule", async (open) => {
  for (const [hash, expected] of [["s=^inf", "No match"], ["s=^inf&i=1", "Matched: 75.0%"]]) {
    assert.equal(await answerIn(await open(`${draw(LIBZ)}#${hash}`), "#matched"), expected);
  }
  const page = await openReport(open, `${report(LIBZ)}#search=^inf&filter=^(main|inf)`);
  assert.deepEqual([await answerIn(page, "#matched"), await answerIn(page, "#function-count")], ["75.0% · 1 place", "2 functions"]);
});

browserTest("a pattern that would take years leaves the page working", async (open) => {
  const folded = `main;${"a".repeat(80)}! 1\nmain;b 3\n`;
  for (const start of [() => open(draw(folded)), () => openReport(open, report(folded))]) {
    const page = await start();
    await press(page, "x", "/");
    await page.keyboard.insertText("^(a+)+$");
    assert.equal(await textOf(page, "#matched"), "Searching…");
    assert.match(await search(page, "^b$"), /75.0%/);
  }
});

browserTest("a double click zooms once", async (open) => {
  // After the first click, "c" lies where "b" was.
  const folded = `${Array.from({ length: 30 }, (_, i) => `s${i}`).join(";")};b;${"c;".repeat(40)}d 9\nz 5\n`;
  const svg = await open(draw(`${folded}y;x;w 1\n`));
  const page = await openReport(open, report(folded));
  for (const [one, { x, y }] of [[svg, await boxNamed(svg, "b")], [page, await boxCalled(page, "b")]]) {
    const steps = await one.evaluate(() => history.length);
    await one.mouse.dblclick(x + 20, y + 8);
    assert.equal(await one.evaluate(() => history.length), steps + 1);
  }
  assert.equal((await boxes(svg)).find((box) => !box.classes.includes("caller")).name, "b");
  assert.match(await crumbs(page), / > b$/);
});

browserTest("merging recursion, and undoing it, keep the zoom", async (open) => {
  const url = report("m;f;f;g;h 2\nm;f;g;i 5\nm;k 9\n");
  const page = await openReport(open, url);
  await clickBox(page, "h");
  for (const [key, expected] of [["r", "all > m > f > g > h"], ["u", "all > 2 more > f > g > h"], ["Backspace", "all > m > f > f > g"], ["R", "all > m > f > g"], ["u", "all > m > f > f > g"]]) {
    await press(page, key);
    assert.equal(await crumbs(page), expected);
  }
  await page.goto(`${url}#steps=recursion:`);
  await clickBox(page, "h");
  await clickElement(page, ".chip");
  assert.equal(await crumbs(page), "all > 2 more > f > g > h");

  await openReport(open, report("m;k 9\nm;f;f;g 2\n", "--flamechart"));
  await clickBox(page, "g");
  await press(page, "r");
  assert.equal(await crumbs(page), "all > m > f > g");
});

browserTest("keys act on what the keyboard chose, and not on the frame under a resting mouse", async (open) => {
  const page = await openReport(open, report(NESTED));
  await pointAtBox(page, "parse");
  await press(page, "l", "Enter", "d");
  assert.equal(await labels(page), "all main parse lex");
  await press(page, "u", "Escape");
  await pointAtBox(page, "parse");
  await press(page, "d");
  assert.equal(await labels(page), "all main run eval");
});

browserTest("the SVG's keyboard gets from the search to the graph", async (open) => {
  for (const keys of [["ArrowDown"], Array(5).fill("Tab")]) {
    const page = await open(draw(NESTED));
    await search(page, "lex");
    await press(page, ...keys, "ArrowUp", "ArrowUp", "Enter");
    assert.deepEqual([await names(page), await textOf(page, "#matched")], [["all", "main", "run", "eval"], "Matched: 30.0% (0% of zoom)"]);
  }
});

browserTest("a saved view fits a screen, gives its own total, and has callers first", async (open) => {
  const folded = `main;run;${Array.from({ length: 200 }, (_, i) => `t${i}`).join(";")} 1\nmain;run;wide 59\nmain;z 940\n`;
  const page = await openReport(open, `${report(folded)}#direction=bottom-up`);
  assert.equal(`${await save(page, "folded")}`.split("\n").sort().join(), folded.split("\n").sort().join());
  await openReport(open, `${report(folded)}#steps=from:run`);
  const svg = await save(page, "svg");
  assert.match(tool(svg, "pcollapse"), /;t199 1\n/);
  await page.goto(pathToFileURL(scratchFile("svg", svg)).href);
  assert.ok((await page.evaluate(() => document.documentElement.height.baseVal.value)) <= 800);
  const caption = await page.evaluate(() => [...document.querySelectorAll("svg > text")].map((line) => line.textContent).join("\n"));
  assert.match(caption, /^60 samples, 6.00% of the run$/m);
  assert.doesNotMatch(caption, /1,000/);
});

browserTest("a phone shows what was removed, the end of a Java name, and which half is the callers", async (open) => {
  const java = "java.util.List org.springframework.beans.factory.support.AbstractAutowireCapableBeanFactory";
  const folded = `main;${java}.createBean(java.lang.String) 900 0\nmain;${java}.resolve(java.lang.String) 900 900\n`;
  const page = await openReport(open, report(folded), { viewport: { width: 360, height: 740 } });
  assert.match(await labels(page), /^all main \S*createBean\S* \S*resolve\S*$/);
  await pressButton(page, "Functions");
  assert.match((await tableRows(page)).join(), /removed/);
  assert.match(await page.evaluate(() => document.querySelector("#function-list").innerText), /removed\s+\S*createBean/);
  await clickElement(page, ".marked + .name");
  assert.match(await textOf(page, "#function-name"), /createB/);
  assert.match(await page.evaluate(() => document.querySelector("#calls").innerText), /^Callers\s.*\sCallees$/s);
});
