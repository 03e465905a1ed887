// The distribution's Firefox, which Playwright drives over WebDriver BiDi, and what that driver lacks.
import { readFileSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";

const PREFERENCES = {
  "dom.events.testing.asyncClipboard": true,
  // Processes that no test needs.
  "dom.ipc.processPrelaunch.enabled": false,
  "fission.autostart": false,
};

export function launchFirefox(playwright, executablePath) {
  return playwright._bidiFirefox.launch({ executablePath, firefoxUserPrefs: PREFERENCES });
}

/** The driver may wait for ever on a change of the fragment alone. Takes a URL, or a number of steps. */
function travel(to) {
  return new Promise((resolve) => {
    addEventListener("popstate", () => setTimeout(resolve), { once: true });
    if (typeof to === "number") history.go(to);
    else location.href = to;
  });
}

/** The driver does not report a download from a blob. */
function keepNextDownload() {
  const { createObjectURL } = URL;
  window.nextDownload = new Promise((resolve) => {
    let contents;
    URL.createObjectURL = (blob) => createObjectURL((contents = blob));
    HTMLAnchorElement.prototype.click = () => Object.assign(new FileReader(), { onload: ({ target }) => resolve(target.result) }).readAsDataURL(contents);
  });
}

/** The driver's clicks never add up to a double click. */
function clickAgain(point) {
  for (const type of ["click", "dblclick"]) {
    document.elementFromPoint(point.clientX, point.clientY).dispatchEvent(new MouseEvent(type, { ...point, detail: 2, bubbles: true }));
  }
}

/** Takes the options of a Playwright context. With scripts off, the page opens a copy of the file that has none. */
export async function newFirefoxPage(browser, { viewport, javaScriptEnabled }, scratchFile) {
  const page = await (await browser.newContext({ viewport })).newPage();
  const goto = page.goto.bind(page);
  page.goto = async (url) => {
    if (javaScriptEnabled === false) {
      const text = readFileSync(fileURLToPath(url), "utf8").replace(/<script\b[^]*?<\/script>/g, "");
      return goto(pathToFileURL(scratchFile(url.split(".").at(-1), text)).href);
    }
    const [file, fragment] = url.split("#");
    return fragment !== undefined && file === page.url().split("#")[0] ? page.evaluate(travel, url) : goto(url);
  };
  page.goBack = () => page.evaluate(travel, -1);
  page.goForward = () => page.evaluate(travel, 1);
  page.mouse.dblclick = async (x, y) => {
    await page.mouse.click(x, y);
    await page.evaluate(clickAgain, { clientX: x, clientY: y });
  };
  page.captureDownload = async (act) => {
    await page.evaluate(keepNextDownload);
    await act();
    return Buffer.from((await page.evaluate(() => window.nextDownload)).split(",")[1], "base64");
  };
  return page;
}
