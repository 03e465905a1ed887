// Where Chromium is, and the flags that keep it off the network. bench/browser.mjs uses them too.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** Undefined if it is not on PATH. */
export const executablePath = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) => ["chromium", "chromium-browser"].map((name) => join(folder, name)))
  .find((path) => existsSync(path));

export const FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync"];
