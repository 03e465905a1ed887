import { decodeZlibBase64 } from "./zlib-base64.js";
import { partOfPage } from "./dom.js";
import { listen } from "./input.js";
import { ROOT, readPacked } from "./model.js";
import { ViewData } from "./view-data.js";
import { Viewer } from "./viewer.js";

/** @param {SVGSVGElement} root */
async function start(root) {
  const unpack = (/** @type {string} */ id) => decodeZlibBase64(partOfPage(id).textContent ?? "");
  const [profile, view] = await Promise.all([unpack("pflame-profile"), unpack("pflame-view")]);
  const data = new ViewData(view, readPacked(profile).model);
  // --total can make it more than the stacks' sum.
  data.model.weight[ROOT] = data.settings.total;

  const viewer = new Viewer(root, data);
  viewer.showAddress();
  listen(viewer);
  root.classList.add("live");
}

// Pasted into an HTML page, the graph stays a static picture: the page's keys and URL are not ours.
if (document.documentElement instanceof SVGSVGElement) {
  start(document.documentElement).catch((error) => {
    partOfPage("details").textContent = `Zoom and search do not work here: ${error}`;
    throw error;
  });
}
