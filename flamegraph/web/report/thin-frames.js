import { make } from "../widgets/elements.js";

/**
 * The marks of a picture that are too thin for a label or an outline. A big tree has tens of
 * thousands in view, and setting their pixels is many times as fast as filling each as a rectangle.
 */
export class ThinFrames {
  constructor() {
    this.canvas = make("canvas", {});
    /** A line of the screen's own pixels for each row. */
    this.image = new ImageData(1, 1);
    this.pixels = new DataView(this.image.data.buffer);
    this.width = 1;
  }

  /**
   * @param {number} width in the screen's pixels
   * @param {number} rowCount
   */
  clear(width, rowCount) {
    const size = { width: Math.max(1, width), height: rowCount };
    if (this.canvas.width !== size.width || this.canvas.height !== size.height) Object.assign(this.canvas, size);
    this.image = new ImageData(size.width, size.height);
    this.pixels = new DataView(this.image.data.buffer);
    this.width = size.width;
  }

  /**
   * @param {number} line
   * @param {number} from in the screen's pixels
   * @param {number} to
   * @param {number} color from packColor()
   */
  fill(line, from, to, color) {
    const { pixels, width } = this;
    const end = line * width + Math.min(to, width);
    for (let at = line * width + from; at < end; at++) pixels.setInt32(4 * at, color);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {(line: number) => number} topOf
   * @param {number} height of a row
   */
  drawOn(context, topOf, height) {
    const { canvas, width } = this;
    canvas.getContext("2d")?.putImageData(this.image, 0, 0);
    context.globalAlpha = 1;
    context.imageSmoothingEnabled = false;
    for (let line = 0; line < canvas.height; line++) context.drawImage(canvas, 0, line, width, 1, 0, topOf(line), width / devicePixelRatio, height);
  }
}

/**
 * @param {string} color "#rrggbb"
 * @param {number} alpha
 */
export function packColor(color, alpha) {
  return (parseInt(color.slice(1), 16) << 8) | Math.round(255 * alpha);
}
