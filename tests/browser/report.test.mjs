// The HTML report, feature by feature.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { fileURLToPath, pathToFileURL } from "node:url";

import { answerIn, browserTest, chromiumTest, press, sampleProfile, scratchFile, textOf } from "./browser.mjs";
import {
  assertPipelineGivesView, assertTableIsPreports, boxCalled, clickBox, clickElement, clipboard, crumbs, drawn, labels, openReport,
  pointAtBox, pressButton, printedRows, ready, report, runPipeline, save, tableRows, tool, tooltip, useMenu,
} from "./report.mjs";

const META = '"event":"cpu-clock","unit":"ns","samples":1000,"weight":1000000000';
const SMALL = `# pflame {${META},"lost":250,"truncated":0,"unnamed":15,"duration":2500000000,"command":"./app -v"}
main;parse;lex;lex 100000000
main;parse;lex 100000000
main;parse;Read_[k] 50000000
main;parse 50000000
main;run;eval 600000000
main;run;lex 100000000
`;
const WHOLE = "all main parse Read lex lex run eval lex";
const names = async (page) => (await tableRows(page)).map((row) => row.split(" ").at(-1)).join(" ");
const background = (page) => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
const withStep = (url, steps) => `${url}#${new URLSearchParams({ steps })}`;

async function typeInto(page, key, text) {
  await press(page, key);
  await page.keyboard.insertText(text);
  await answerIn(page, key === "l" ? "#function-count" : "#matched");
}

browserTest("with scripts off, or blocked by a server, the graph and the table show", async (open) => {
  const url = report(SMALL);
  const server = createServer((request, response) => {
    response.writeHead(200, { "Content-Type": "text/html", "Content-Security-Policy": "sandbox; default-src 'none'" });
    response.end(readFileSync(fileURLToPath(url)));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  try {
    const served = await open(`http://127.0.0.1:${server.address().port}/`, { offline: false });
    for (const page of [await open(url, { javaScriptEnabled: false }), served]) {
      assert.ok(await page.isVisible("#frames text >> text=eval"));
      assert.deepEqual(await page.locator("tr").nth(1).locator("td").allInnerTexts(), ["600 ms", "60.0%", "600 ms", "60.0%", "eval"]);
    }
  } finally {
    server.close();
  }
});

browserTest("the graph turns over, merges from the leaves and sorts", async (open) => {
  const page = await openReport(open, report(SMALL));
  const isRootOnTop = async () => (await boxCalled(page, "all")).y < (await boxCalled(page, "eval")).y;
  assert.equal(await labels(page), WHOLE);
  assert.equal(await pointAtBox(page, "parse"), "parse | Total | 300 ms, 300 samples, 30.0% | Self | 50.0 ms, 50 samples, 5.00%");
  assert.match(await pointAtBox(page, "Read"), /Kind \| kernel$/);
  assert.equal(await isRootOnTop(), false);
  await pressButton(page, "Icicle");
  assert.equal(await isRootOnTop(), true);
  await pressButton(page, "By weight");
  assert.equal(await labels(page), "all main run eval lex parse lex lex Read");
  await pressButton(page, "Bottom-up");
  const reversed = "all eval run main lex lex parse main parse main run main Read parse main parse main";
  assert.equal(await labels(page), reversed);
  assert.equal(await pointAtBox(page, "lex"), "lex | Total | 300 ms, 300 samples, 30.0%");
  assert.match(await textOf(page, "#pipeline"), /^pcollapse \d+\.html \| pflame --sort weight --reverse --inverted -o view.svg$/);
  await assertPipelineGivesView(page);
  await page.goto(report(SMALL, "--reverse", "--inverted", "--sort=weight", "--countname=big cats", "--factor=0.5"));
  await ready(page);
  assert.match(await textOf(page, "#pipeline"), / --countname 'big cats' --factor=0.5 -o view.svg$/);
  assert.deepEqual([await labels(page), await isRootOnTop()], [reversed, true]);
});

browserTest("zoom has a breadcrumb, and Back undoes it", async (open) => {
  const page = await openReport(open, report(SMALL));
  await clickBox(page, "parse");
  assert.equal(await crumbs(page), "all > main > parse");
  assert.equal(await textOf(page, "#zoom-figures"), "300 ms, 300 samples, 30.0%");
  assert.equal((await boxCalled(page, "parse")).width, (await boxCalled(page, "all")).width);
  await clickBox(page, "lex");
  await pressButton(page, "By weight");
  assert.equal(await crumbs(page), "all > main > parse > lex");
  await clickElement(page, "#crumbs button", "main");
  assert.equal(await crumbs(page), "all > main");
  await press(page, "T", "T");
  for (const expected of ["all > main > parse > lex", "all > main > parse", "all"]) {
    await page.goBack();
    assert.equal(await crumbs(page), expected);
  }
  // Back undoes the zoom, and not the order or the theme that was chosen since.
  assert.equal(await labels(page), "all main run eval lex parse lex lex Read");
  assert.deepEqual([await background(page), await page.evaluate(() => location.hash)], ["rgb(20, 23, 28)", "#order=weight&theme=dark"]);
  await page.goForward();
  await press(page, "u");
  assert.equal(await crumbs(page), "all > main > parse");
  await page.goto(page.url().replace(/#.*/, "#theme=light"));
  assert.equal(await labels(page), WHOLE);
});

browserTest("a search counts a stack once, and steps through its matches", async (open) => {
  const page = await openReport(open, report(SMALL, "--search-color=#010203"));
  await press(page, "x");
  await typeInto(page, "/", "^LE.$");
  assert.equal(await textOf(page, "#matched"), "30.0% · 2 places");
  assert.deepEqual((await drawn(page)).filter((box) => !box.isFaded).map((box) => box.text + box.fill), Array(3).fill("lex#010203"));
  await press(page, "Enter");
  assert.deepEqual([await crumbs(page), await textOf(page, "#matched")], ["all > main > parse > lex", "30.0% · 1 of 2"]);
  await clickElement(page, "[aria-label^=Next]");
  assert.equal(await crumbs(page), "all > main > run > lex");
  await clickElement(page, "[aria-label^=Previous]");
  assert.equal(await crumbs(page), "all > main > parse > lex");
  await pressButton(page, "Bottom-up");
  assert.equal(await textOf(page, "#matched"), "30.0% · 1 place");
  await pressButton(page, "Aa");
  assert.equal(await answerIn(page, "#matched"), "No match");
  await typeInto(page, "Control+f", "d_[");
  assert.equal(await textOf(page, "#matched"), "5.00% as text · 1 place");
});

browserTest("the table sorts, filters, and is linked to the graph", async (open) => {
  const page = await openReport(open, report(SMALL));
  await assertTableIsPreports(page, SMALL);
  await pressButton(page, "Total");
  await assertTableIsPreports(page, SMALL, "--sort=total");
  await clickElement(page, "[data-sort=name] button");
  await assertTableIsPreports(page, SMALL, "--sort=name");
  await clickElement(page, "[data-sort=name] button");
  assert.equal(await names(page), "run parse main lex eval Read");
  await pointAtBox(page, "eval");
  assert.equal(await textOf(page, ".pointed .name"), "eval");
  await clickElement(page, "#functions button", ".*");
  await typeInto(page, "l", "^r|x");
  assert.deepEqual([await names(page), await textOf(page, "#function-count")], ["run lex Read", "3 functions"]);

  await clickElement(page, ".name", "lex");
  assert.deepEqual((await drawn(page)).filter((box) => !box.isFaded).map((box) => box.text), ["lex", "lex", "lex"]);
  assert.equal(await textOf(page, "#function-figures"), "Total 300 ms, 300 samples, 30.0% · Self 300 ms, 300 samples, 30.0%");
  assert.deepEqual([await labels(page, "callers"), await labels(page, "callees")], ["parse main run main", "lex"]);
  assert.ok((await boxCalled(page, "parse", "callers")).y < (await boxCalled(page, "lex", "callees")).y);
  await clickBox(page, "parse", "callers");
  assert.equal(await textOf(page, "#function-name"), "parse");
  await page.goBack();
  assert.equal(await textOf(page, "#function-name"), "lex");
});

for (const name of ["python", "rustc", "node"]) {
  browserTest(`on ${name}, the figures are preport's and the filters are pfocus's`, async (open) => {
    const folded = sampleProfile(name);
    const url = report(folded);
    const page = await openReport(open, url);
    const { functions, total } = JSON.parse(tool(folded, "preport", "--json"));
    await assertTableIsPreports(page, folded);
    assert.equal(await textOf(page, "#function-count"), `${functions.length.toLocaleString("en")} functions`);
    assert.deepEqual((await drawn(page)).filter((box) => box.spills), []);

    const busy = functions.filter((one) => one.total > total / 50 && one.total < total / 3).sort((a, b) => b.total - a.total);
    const wide = functions.find((one) => one.total > total / 3);
    await page.goto(withStep(url, `hide:${busy[0].name};recursion:;drop:${busy.at(-1).name};cycles:;from:${wide.name}`));
    const piped = await assertPipelineGivesView(page);
    await assertTableIsPreports(page, piped);
    await press(page, "b");
    await assertPipelineGivesView(page);
  });
}

browserTest("callers and callees are merged over all call sites, as preport has them", async (open) => {
  const folded = "a;f:x.c:1;g_[i]:x.c:7 30\nb;a;f:x.c:2;g:y.c:9 20\nb;f_[i]:x.c:2;h 25\nb;f:x.c:3;[off-cpu] 15\nb 10\n";
  const page = await openReport(open, report(folded));
  await clickElement(page, ".name", "f");
  const [{ callers, callees }] = JSON.parse(tool(folded, "preport", "--json", "--callers", "^f$")).functions;
  assert.deepEqual([callers.length, callees.length], [2, 2]);
  assert.equal(await labels(page, "callers"), "a b b");
  await clickBox(page, "h", "callees", { button: "right" });
  await press(page, "Escape");
  for (const [id, calls] of Object.entries({ callers, callees })) {
    for (const { name, total } of calls) {
      const { x, y } = (await drawn(page, id)).findLast((box) => box.text === name);
      await page.mouse.move(x + 5, y + 5);
      assert.match(await tooltip(page), new RegExp(`^${name} \\| Total \\| ${total} samples`));
    }
  }
  await assertTableIsPreports(page, folded);
  assert.equal(await page.isVisible("#recursion"), false);

  const recursive = "m:x.c:1;f;g;f;g;f;h 5\nm:x.c:2;k;f;f 2\nm:x.c:2;g;f 1\n";
  await page.goto(`${report(recursive)}#function=f`);
  await ready(page);
  const [inPreport] = JSON.parse(tool(recursive, "preport", "--json", "--callers", "^f$")).functions;
  assert.equal(inPreport.callers.find(({ name }) => name === "g").total, 6);
  assert.match(await textOf(page, "#recursion"), /recurses fromg 75.0%f 25.0%$/);
  await clickElement(page, "#recursion button", "g");
  assert.equal(await textOf(page, "#function-name"), "g");

  // Hiding a function keeps the zoom, at whichever of its lines the zoom passed through it.
  await clickBox(page, "k");
  await clickElement(page, ".name", "m");
  await press(page, "h", "h");
  assert.deepEqual([await crumbs(page), await textOf(page, "#steps")], ["all > k", "Hide m"]);
});

browserTest("a frame's menu filters and copies", async (open) => {
  const page = await openReport(open, report(SMALL));
  await useMenu(page, "Read", "Copy the name");
  assert.equal(await clipboard(page), "Read");
  await useMenu(page, "Read", "Copy the stack");
  assert.equal(await clipboard(page), "main\nparse\nRead_[k]");
  const stages = [
    ["lex", "Merge recursion", "all main parse Read lex run eval lex"],
    ["eval", "Drop", "all main parse Read lex run lex"],
    ["Read", "Hide", "all main parse lex run lex"],
    ["parse", "Focus", "all parse lex"],
  ];
  for (const [frame, item, expected] of stages) {
    await useMenu(page, frame, item);
    assert.equal(await labels(page), expected);
  }
  await clickElement(page, "#foot button");
  assert.match(await clipboard(page), /^pcollapse \S+ \| precurse \| pfocus --drop '\^eval\$' --hide '\^Read\$' --from '\^parse\$' \| pflame/);
  assert.match(await textOf(page, "#steps"), /30.0% of the profile is left$/);
  const piped = await assertPipelineGivesView(page);
  await assertTableIsPreports(page, piped);
  const svg = await save(page, "svg");
  assert.equal(tool(svg, "pcollapse"), `${piped}`);
  await clickElement(page, ".chip", "Hide");
  assert.equal(await labels(page), "all parse Read lex");
  await useMenu(page, "parse", "Drop");
  assert.deepEqual([await labels(page), await tableRows(page)], ["", []]);
  await page.goBack();
  assert.equal(await labels(page), "all parse Read lex");

  await page.goto(pathToFileURL(scratchFile("svg", svg)).href);
  const titles = await page.evaluate(() => [...document.querySelectorAll("#frames title")].map((title) => title.textContent));
  assert.deepEqual(titles, ["all (300 ms, 300 samples, 100%)", "parse (300 ms, 300 samples, 100%)", "lex (200 ms, 200 samples, 66.7%)"]);
});

browserTest("filters treat modules, marks, positions and markers as the tools do", async (open) => {
  const frames = ["a", "b", "a_[i]", "a_[k]", "m`a", "m`a_[i]:f.c:2", "b:f.c:1", "b_[i]:f.c:3", "c", "[estimated]", "[off-cpu]", "#d", "JS:*f /a.js:41:15"];
  let seed = 7;
  const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
  const stack = () => Array.from({ length: 1 + below(9) }, () => frames[below(below(2) ? 3 : frames.length)]).join(";");
  const folded = Array.from({ length: 400 }, () => `${stack()} ${1 + below(64) / 4}\n`).join("");
  const url = report(folded);
  const page = await openReport(open, url);
  const namedAsInPreport = (await tableRows(page)).map((row) => row.replace(" (kernel)", "_[k]").replace("m`a", "a (m)"));
  assert.deepEqual(namedAsInPreport, printedRows(folded, "preport"));
  for (const steps of ["recursion:", "cycles:", "from:m`a;hide:a_[k]", "hide:a;hide:b;drop:[off-cpu]", "from:#d;hide:JS:*f /a.js:41:15;cycles:"]) {
    await page.goto(withStep(url, steps));
    const piped = await assertPipelineGivesView(page);
    assert.equal(tool(await save(page, "svg"), "pcollapse"), `${piped}`);
  }
});

browserTest("names stay text, in the page and in the shell", async (open) => {
  const hostile = ["</script><img src=x onerror=alert(1)>", "]]><!--&amp", "it's $(exit 3) `x \\", "operator[](a|b)*{}^", "\u65e5\u672c\u{1f600}"];
  const odd = Buffer.from("caf\xe9\x01", "latin1");
  const folded = Buffer.concat([Buffer.from(`${hostile.join(";")};`), odd, Buffer.from(`;leaf 5\nother 1\n`)]);
  const page = await openReport(open, report(folded, "--title", hostile[0]));
  assert.deepEqual([await page.title(), await textOf(page, "h1")], [hostile[0], hostile[0]]);
  const svg = await save(page, "svg");
  assert.deepEqual(await save(page, "folded"), folded);
  assert.deepEqual(await runPipeline(page), folded);
  for (const name of [...hostile, "caf\ufffd\ufffd"]) {
    assert.ok((await pointAtBox(page, name)).startsWith(`${name} | `));
    await press(page, "c");
    assert.equal(await textOf(page, "#function-name"), name);
    await press(page, "Escape");
    await pointAtBox(page, name);
    await press(page, "h");
  }
  assert.equal(`${await assertPipelineGivesView(page)}`, "leaf 5\nother 1\n");
  assert.equal(await page.locator("img").count(), 0);
  await page.goto(pathToFileURL(scratchFile("svg", svg)).href);
  assert.equal(await textOf(page, "#frames g:nth-child(2) title"), `${hostile[0]} (5 samples, 83.3%)`);
});

browserTest("a name too long for a pattern can still be filtered", async (open) => {
  const page = await openReport(open, report(`main;${"a<b>".repeat(20000)} 2\nmain;other 1\n`));
  await clickElement(page, ".name", "a");
  await press(page, "d");
  assert.equal(`${await assertPipelineGivesView(page)}`, "main;other 1\n");
});

browserTest("a saved view counts its thread frames as the tools do", async (open) => {
  const url = report('# pflame {"thread_frames":2}\ncpu0;fib;fib;fib;g 5\ncpu1;fib;main;fib 3\n');
  for (const [steps, count] of [["recursion:", 2], ["hide:cpu0", 1], ["from:main", 0], ["hide:main", 2]]) {
    const page = await openReport(open, withStep(url, steps));
    const piped = `${await assertPipelineGivesView(page)}`;
    for (const text of [piped, `${await save(page, "folded")}`]) assert.match(text, new RegExp(`"thread_frames":${count}[,}]`));
  }
});

browserTest("time order gives a chart for each thread, and a strip to drag over", async (open) => {
  const folded = '# pflame {"order":"time"}\none;main;b 20\none;main;a 10\none;main 10\none;main;b 20\ntwo;work;c 30\ntwo;work;a 10\n';
  const page = await openReport(open, report(folded));
  const drag = async (from, to) => {
    const { x, y, width } = await page.locator("#strip").boundingBox();
    await page.mouse.move(x + from * width, y + 30);
    await page.mouse.down();
    await page.mouse.move(x + to * width, y + 30);
    await page.mouse.up();
  };
  assert.equal(await labels(page), "all one main a b two work a c");
  await drag(0.7, 0.15);
  assert.equal(await labels(page), "all one main a b two work c");
  const piped = await assertPipelineGivesView(page);
  assert.match(`${piped}`, /\none;main 10\none;main;a 10\none;main;b 25\ntwo;work;c 10\n$/);
  await assertTableIsPreports(page, piped);
  await page.goBack();
  await pressButton(page, "Chart");
  assert.equal(await labels(page), "all one main b a b two work c a");
  await page.selectOption("#thread", { label: "one (60.0%)" });
  assert.equal(await labels(page), "all one main b a b");
  await useMenu(page, "a", "Hide");
  assert.match(`${await runPipeline(page)}`, /\none;main;b 20\none;main 20\none;main;b 20\n$/);
  assert.equal(`${await save(page, "folded")}`, `${await runPipeline(page)}`);
  await drag(0.5, 0.999);
  assert.equal(await textOf(page, "#zoom-figures"), "30 samples, 100%");
  await press(page, "Escape", "o", "ArrowRight", "Shift+ArrowRight", "ArrowRight");
  assert.equal(await textOf(page, "#range"), "1 sample to 8 samples, of 60 samples");
});

browserTest("a differential switches between before, after and change", async (open) => {
  const run = (command, stacks) => scratchFile("folded", `# pflame {"unit":"samples","samples":1000,"weight":1000,"command":${JSON.stringify(command)}}\n${stacks}`);
  const before = run("./old", "main;gone 200\nmain;grew 200\nmain;shrank 400\nmain;steady 200\n");
  const after = run("./new 'a\\b'", "main;fresh 200\nmain;grew 400\nmain;shrank 190\nmain;steady 210\n");
  const folded = tool("", "pdelta", before, after);
  const page = await openReport(open, report(folded));
  const svg = await open(pathToFileURL(scratchFile("svg", tool(folded, "pflame"))).href);
  const svgBoxes = await svg.evaluate(() => [...document.querySelectorAll("#frames rect")].map((box) => [box.getAttribute("fill"), box.getAttribute("width")]));
  const shares = (boxes) => boxes.map(([fill, width]) => [fill, Math.round((100 * width) / boxes[0][1] / 2)]);
  await page.bringToFront();
  await press(page, "w", "w", "b", "b");
  assert.equal(await labels(page), "all main fresh gone grew shrank steady");
  assert.deepEqual(shares((await drawn(page)).map((box) => [box.fill, box.width + 1])), shares(svgBoxes));
  assert.match(await pointAtBox(page, "gone"), /Total \| 0 \(removed, -200 samples\)/);
  assert.match(await pointAtBox(page, "steady"), /210 samples, 21.0% \(\+10 samples from 200, \+5.00%, within noise\)/);
  assert.deepEqual((await tableRows(page)).slice(0, 2), ["-210 -52.5% -210 -52.5% shrank", "+200 new +200 new fresh"]);
  const changesOf = (row) => row.split(" ").filter((_, column) => column % 4 > 1 || column === 8).join(" ");
  const changed = (rows) => rows.filter((row) => /^[+-]\d/.test(row) && !row.endsWith("main")).sort();
  assert.deepEqual(changed(await tableRows(page)), changed(printedRows(folded, "preport").map(changesOf)));
  await useMenu(page, "main", "Hide");
  assert.equal(await labels(page), "all fresh gone grew shrank steady");
  assert.equal(tool(await save(page, "svg"), "pcollapse"), `${await assertPipelineGivesView(page)}`);
  await press(page, "u", "b");
  assert.equal(await labels(page), "all fresh main gone main grew main shrank main steady main");
  await press(page, "b");
  for (const [side, file] of [["Before", before], ["After", after]]) {
    await pressButton(page, side);
    await assertTableIsPreports(page, readFileSync(file), "--sort=total");
    const [meta, ...stacks] = `${await assertPipelineGivesView(page)}`.split("\n");
    assert.equal(stacks.join("\n"), tool("", "pcollapse", "--no-meta", file));
    assert.equal(JSON.parse(meta.replace("# pflame", "")).command, side === "Before" ? "./old" : "./new 'a\\b'");
  }
  await press(page, "a");
  assert.equal(await textOf(page, "#recording tr:nth-child(2)"), "Command./old./new 'a\\b'");

  await page.goto(`${report(folded, "--negate")}#side=before`);
  await ready(page);
  await assertTableIsPreports(page, readFileSync(after), "--sort=total");
  await pressButton(page, "Change");
  assert.match(await pointAtBox(page, "gone"), /\(new, \+200 samples\)/);
});

browserTest("--source shows a function's lines with pannotate's figures", async (open) => {
  const file = scratchFile("c", "int f(void)\n{\n\treturn g() < h(); /* </script> */\n}\n");
  const folded = `f:${file}:3;g:${file}:9 6\nf:${file}:3 3\nf:${file}:4 1\n`;
  const listing = (page) => page.evaluate(() => [...document.querySelectorAll("#listing tr")].slice(1).map((row) => row.innerText.trim().replace(/\s+/g, " ")));
  const page = await openReport(open, report(folded, "--source"));
  await clickElement(page, ".name", "f");
  await pressButton(page, "Source");
  const [title, ...lines] = await listing(page);
  assert.deepEqual(lines, printedRows(folded, "pannotate", "--function", "^f$").slice(2));
  assert.equal(title, `${file} (the source is too short to be what was built)`);
  await page.goto(`${report(folded)}#function=f&tab=source`);
  await ready(page);
  assert.deepEqual(await listing(page), [file, "3 30.0% 9 90.0% 3", "1 10.0% 1 10.0% 4"]);
  assert.match(await textOf(page, "#listing p"), /--source embeds it/);
});

browserTest("the panel tells of the recording, and of what is not known", async (open) => {
  const facts = (page) => page.evaluate(() => [...document.querySelectorAll("#recording tr")].map((row) => row.innerText.replace("\t", ": ")));
  const page = await openReport(open, report(SMALL));
  await pressButton(page, "Recording");
  assert.deepEqual(await facts(page), [
    "Command: ./app -v", "Event: cpu-clock", "Duration: 2.50 s", "Total: 1.00 s, 1,000 samples",
    "Lost: 20.0% · 250 samples", "Truncated: 0% · 0 samples", "Unnamed: 1.50% · 15 samples",
  ]);
  assert.match(await textOf(page, "#notes"), /20.0% of samples were lost/);
  await page.goto(report("a;[truncated];b 1\na;c 3\n"));
  await ready(page);
  await press(page, "a");
  assert.deepEqual((await facts(page)).slice(-3), ["Lost: unknown", "Truncated: 25.0% of the weight", "Unnamed: unknown"]);
});

browserTest("the keyboard reaches everything, and the URL keeps it", async (open) => {
  const url = report(SMALL);
  const page = await openReport(open, url);
  await press(page, "?");
  assert.match(await textOf(page, "dialog[open]"), /Zoom out by a frame/);
  await press(page, "Escape", "ArrowUp", "ArrowUp", "ArrowUp", "ArrowLeft");
  assert.match(await tooltip(page), /^parse /);
  await press(page, "Enter", "ArrowUp", "m", "ArrowDown", "ArrowDown", "Enter");
  assert.deepEqual([await labels(page), await crumbs(page)], ["all main parse Read", "all > main > parse"]);
  await press(page, "Backspace", "i", "w", "T", "T");
  await typeInto(page, "/", "eval");
  await page.keyboard.press("Tab");
  await typeInto(page, "l", "a");
  await press(page, "Enter", "ArrowDown");
  assert.equal(await textOf(page, "#function-name"), "parse");

  const state = async () => [await drawn(page), await tableRows(page), await crumbs(page), await background(page), await page.innerText("#toolbar"), await page.innerText("main")];
  const chosen = await state();
  await page.reload();
  await ready(page);
  assert.deepEqual(await state(), chosen);
  await press(page, "Escape", "Escape", "Escape", "u", "i", "w");
  assert.equal(await labels(page), WHOLE);
  await page.goto(`${url}#mode=chart&zoom=junk&steps=x:y&range=3,1&thread=9&function=none&side=before&shape=%`);
  assert.equal(await labels(page), WHOLE);
});

chromiumTest("it follows the theme, is sharp on a dense screen, and fits a phone", async (open) => {
  const phone = { viewport: { width: 360, height: 740 }, deviceScaleFactor: 3, isMobile: true, hasTouch: true, colorScheme: "dark" };
  const page = await openReport(open, report(SMALL), phone);
  const overflowing = () =>
    page.evaluate(() => [...document.querySelectorAll("#app *")].filter((one) => one.getBoundingClientRect().right > 360.5).map((one) => one.outerHTML.slice(0, 80)));
  assert.equal(await background(page), "rgb(20, 23, 28)");
  await clickElement(page, "[aria-label=Theme]");
  assert.equal(await background(page), "rgb(255, 255, 255)");
  assert.deepEqual(await page.evaluate(() => [...document.querySelectorAll("#graph canvas")].map((canvas) => canvas.width / canvas.clientWidth)), [3]);
  const { x, y } = await boxCalled(page, "run");
  await page.touchscreen.tap(x + 20, y + 8);
  await page.waitForFunction(() => location.hash.includes("zoom"));
  await clickElement(page, ".trail > button");
  await clickElement(page, "[role=menuitem]", "Show callers");
  assert.equal(await labels(page, "callees"), "eval lex");
  assert.deepEqual(await overflowing(), []);
  await pressButton(page, "Functions");
  await assertTableIsPreports(page, SMALL);
  assert.equal(await page.isVisible("#graph"), false);
  await pressButton(page, "Icicle");
  assert.equal(await page.isVisible("#graph"), true);
  await press(page, "?");
  assert.deepEqual(await overflowing(), []);
});

browserTest("a stack 10,000 deep works", async (open) => {
  const tower = Array.from({ length: 10000 }, (_, i) => `f${i + 1}`).join(";");
  const page = await openReport(open, report(`${tower} 3\nf1;other 1\n`));
  await typeInto(page, "/", "f10000");
  await press(page, "Enter");
  assert.equal(await crumbs(page), "all > 9,997 more > f9998 > f9999 > f10000");
  assert.match(await pointAtBox(page, "f10000"), /Self \| 3 samples, 75.0%$/);
  const rowsOutOfView = () => page.evaluate(() => ({ ...document.querySelector("#graph .pane").dataset }));
  const rowsBelow = Number(/\d+/.exec((await drawn(page))[0].text));
  assert.deepEqual(await rowsOutOfView(), { above: "", below: `\u2193 ${rowsBelow.toLocaleString("en")} more rows` });
  await press(page, "Escape", "b");
  assert.match(await labels(page), /^all f10000 f9999 .* other f1$/);
  await press(page, "b", "R");
  await page.mouse.move(300, 400);
  await page.mouse.wheel(0, -1e6);
  await page.waitForFunction(() => document.querySelector("#graph canvas").labels.some((label) => label.text === "f10000"));
  await pointAtBox(page, "f9999");
  await press(page, "c");
  assert.match(await labels(page, "callers"), /^f9998 f9997 /);
  await typeInto(page, "l", "f5000");
  await press(page, "Enter");
  assert.equal((await boxCalled(page, "f5000")).isFaded, false);
});

browserTest("a huge bottom-up tree is built as far as the zoom needs", async (open) => {
  const stem = Array.from({ length: 70 }, (_, i) => `s${i}`).join(";");
  const folded = Array.from({ length: 9000 }, (_, i) => `${stem};caller${i};leaf${i % 4500} 1\n`).join("") + "heavy 20000\n";
  const page = await openReport(open, report(folded, "--reverse"));
  await press(page, "x");
  await typeInto(page, "/", "^caller77$");
  assert.match(await textOf(page, "#matched"), /^<0.01%/);
  await typeInto(page, "Control+f", "^leaf77$");
  await press(page, "Enter");
  assert.match(await labels(page), /^all leaf77 caller4577 s69 s68 .* caller77 s69 /);
  assert.equal(await textOf(page, "#zoom-figures"), "2 samples, 0.01%");
  await press(page, "Escape", "0");
  assert.equal(await pointAtBox(page, "heavy"), "heavy | Total | 20,000 samples, 69.0%");
});

browserTest("a match gets a pixel however thin it is", async (open) => {
  const page = await openReport(open, `${report("a 1000000\nneedle 1\nz 2000000\n", "--search-color=#010203")}#search=needle&syntax=text`);
  const marked = await page.evaluate(() => {
    const canvas = document.querySelector("#graph canvas");
    const { data } = canvas.getContext("2d").getImageData(0, canvas.height - 27, canvas.width, 1);
    return data.filter((red, at) => at % 4 === 0 && red === 1 && data[at + 2] === 3).length;
  });
  assert.equal(marked, 1);
});

browserTest("a page that the browser saved still works", async (open) => {
  const page = await openReport(open, report(SMALL));
  const saved = scratchFile("html", await page.content());
  assert.equal(tool("", "pcollapse", saved), tool(SMALL, "pcollapse"));
  await page.goto(pathToFileURL(saved).href);
  await page.waitForSelector("html.ready #graph");
  assert.deepEqual([await labels(page), await page.locator("#app").count()], [WHOLE, 1]);
});
