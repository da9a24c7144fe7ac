// The current line, cut from the scan and shown over the text.

import { h } from "../app/dom.js";

const AROUND = 0.2; // of the line's height, above and below: boxes often clip vowel signs and the feet of stacks
const SMALLEST = 0.8; // of the strip's height. A line that would have to shrink more slides with the cursor instead.

export class Strip {
  element = h("div.strip", { role: "img", "aria-label": "The current line in the scan" });
  #canvas = h("canvas");
  #image;
  #marked = [];

  constructor() {
    this.element.append(this.#canvas);
    new ResizeObserver(() => this.mark(...this.#marked)).observe(this.element);
  }

  show(image) {
    this.#image = image;
    this.mark(...this.#marked);
  }

  mark(box, along) {
    this.#marked = [box, along];
    if (!this.#image) return;
    const [image, canvas] = [this.#image, this.#canvas];
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((size) => size * devicePixelRatio);
    Object.assign(canvas, { width, height }); // which clears it
    const line = box && (box.bottom - box.top) * image.naturalHeight;
    if (!line || !height) return;
    const [x, y] = [box.left * image.naturalWidth - line * AROUND, box.top * image.naturalHeight - line * AROUND];
    const across = (box.right - box.left) * image.naturalWidth + 2 * line * AROUND;
    const down = line * (1 + 2 * AROUND);
    const scale = Math.min(height / down, Math.max(width / across, (SMALLEST * height) / down));
    const slide = Math.max(Math.min(along * across * scale - width / 2, across * scale - width), 0);
    const context = canvas.getContext("2d");
    context.imageSmoothingQuality = "high";
    context.drawImage(image, x, y, across, down, -slide, (height - down * scale) / 2, across * scale, down * scale);
  }
}
