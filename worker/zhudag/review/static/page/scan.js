// The page's scan, beside the text or above it, with the current line marked.

import { apiUrl, get } from "../app/api.js";
import { button } from "../app/commands.js";
import { h } from "../app/dom.js";
import { preferences } from "../app/memory.js";
import { Strip } from "./strip.js";
import { Viewer } from "./viewer.js";

const WIDE = 1.5; // an image that is this much wider than high lies above the text
const ZOOM_STEP = 1.4;

let ahead; // the next page's image, kept so that the browser has it ready

async function find(page) {
  const scan = await get("scan", { page }).catch((error) => ({ reason: error.message }));
  return { ...scan, src: scan.link ?? (scan.path && apiUrl(scan.path).href) };
}

export class ScanPane {
  strip = new Strip();
  #viewer = new Viewer();
  #name = h("a.name", { target: "zhudag-image", title: "Open the scan in a tab of its own" });
  #reason = h("p.reason");

  constructor({ has_scans, boxes, volume }) {
    const zoom = (keys, label, run) => ({ keys, label, moves: true, run });
    const commands = {
      zoomIn: zoom(["+", "="], "Zoom into the scan", () => this.#viewer.zoomBy(ZOOM_STEP)),
      zoomOut: zoom(["-"], "Zoom out of it", () => this.#viewer.zoomBy(1 / ZOOM_STEP)),
      fit: zoom(["0"], "Fit it to the window", () => this.#viewer.fit()),
      scan: { keys: ["I"], label: "Hide or show the scan", run: () => this.#fold(!preferences.get("hide scans")) },
    };
    this.commands = has_scans ? commands : {};
    this.#toggle = button(commands.scan, "", ".quiet");
    const zooming = [button(commands.zoomOut, "−", ".quiet.zoom"), button(commands.zoomIn, "+", ".quiet.zoom")];
    const bar = h(
      "div.tools",
      {},
      this.#name,
      this.#reason,
      zooming,
      button(commands.fit, "Fit", ".quiet.zoom"),
      this.#toggle,
    );
    this.element = h("div.scan", { hidden: !has_scans }, bar, this.#viewer.element);
    this.strip.element.hidden = !(has_scans && boxes.length);
    // Until the image has come, it is taken to be shaped like the last one, so that turning a page moves nothing.
    this.#shape(preferences.get(`shape ${volume}`) ?? preferences.get("shape") ?? 4);
    this.#fold(preferences.get("hide scans"));
    if (has_scans && preferences.get(`no scan ${volume}`)) this.#showMissing(true);
  }

  #toggle;
  #shown; // the last arguments of showLine
  #turned; // the boxes, if they had to be turned to fit the scan

  async load({ id, next, has_scans, volume, boxes }) {
    if (!has_scans) return;
    const { src, name, reason, boxes: turned } = await find(id);
    preferences.set(`no scan ${volume}`, !src);
    if (!src) return this.#fail(reason);
    Object.assign(this.#name, { href: src, textContent: name });
    const image = h("img", { src, alt: "The page's scan", draggable: "false" });
    try {
      await image.decode();
    } catch {
      return this.#fail("The scan could not be loaded.");
    }
    if (!this.element.isConnected) return;
    const aspect = image.naturalWidth / image.naturalHeight;
    for (const key of ["shape", `shape ${volume}`]) preferences.set(key, aspect);
    this.#shape(aspect);
    this.#showMissing(false, boxes);
    this.#turned = turned;
    this.showLine(...this.#shown);
    this.#viewer.show(image);
    this.strip.show(image);
    if (next) {
      const { src } = await find(next);
      ahead = src && h("img", { src });
    }
  }

  /** Marks the line that the word is in, and about where in it. */
  showLine(boxes, { start, end }) {
    this.#shown = [boxes, { start, end }];
    const box = (this.#turned ?? boxes).find((box) => box.start < Math.max(end, start + 1) && start < box.end);
    const along = box && Math.min(((start + end) / 2 - box.start) / (box.end - box.start), 1);
    this.#viewer.mark(box, along);
    this.strip.mark(box, along);
  }

  #shape(aspect) {
    this.element.classList.toggle("wide", aspect > WIDE);
    this.element.style.setProperty("--aspect", aspect);
  }

  #fold(isHidden) {
    preferences.set("hide scans", isHidden);
    this.element.classList.toggle("folded", Boolean(isHidden));
    this.#toggle.firstChild.textContent = isHidden ? "Show the scan" : "Hide";
  }

  #fail(reason) {
    this.#reason.textContent = this.#reason.title = reason;
    this.#showMissing(true);
  }

  #showMissing(isMissing, boxes) {
    this.element.classList.toggle("missing", isMissing);
    this.strip.element.hidden = isMissing || !boxes.length;
  }
}
