import { decodeZlibBase64 } from "../viewer/zlib-base64.js";
import { App } from "./app.js";
import { listenToKeys } from "./keys.js";
import { Profile } from "../analysis/profile.js";

async function start() {
  const unpack = (/** @type {string} */ id) => decodeZlibBase64(document.querySelector(`script#${id}`)?.textContent ?? "");
  const [packed, view, report] = await Promise.all(["pflame-profile", "pflame-view", "pflame-report"].map(unpack));
  const app = new App(new Profile(packed, view, report));
  // A browser that saved the page has saved what the script had made of it.
  document.querySelector("body > #app")?.remove();
  document.body.prepend(app.element);
  app.start();
  listenToKeys(app);
  document.querySelector("body > #static")?.remove();
  document.documentElement.className = "ready";
}

start().catch((error) => {
  document.querySelector("body > #app")?.remove();
  document.documentElement.className = "";
  document.querySelector("#static > #why-static")?.replaceChildren(`Zoom and search do not work here: ${error}`);
  throw error;
});
