// Where the browsers are, and the flags that keep Chromium off the network. bench/browser.mjs uses them too.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** @param {string[]} names */
function onPath(...names) {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .find((path) => existsSync(path));
}

/** Undefined if it is not on PATH. */
export const executablePath = onPath("chromium", "chromium-browser");

/** The same engine without the browser's own window, which costs more to open than most tests. */
export const shellPath = onPath("chromium-headless-shell");

export const firefoxPath = onPath("firefox-esr", "firefox");

export const FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync"];
