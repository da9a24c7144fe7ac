// An image to zoom and pan, with one box marked on it.

import { h } from "../app/dom.js";

const MOST_ZOOM = 12;
const MARGIN = 24; // pixels kept between the marked line and the viewer's edge

let zoom = 1; // 1 fits the image's width. It lasts from page to page.

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** Places an element by shares of its parent. */
export function placeAt(element, { left, top, right, bottom }) {
  const shares = { left, top, width: right - left, height: bottom - top };
  for (const [side, share] of Object.entries(shares)) element.style[side] = `${100 * share}%`;
}

export class Viewer {
  #line = h("div.current-line", { hidden: true });
  #frame = h("div.frame", {}, this.#line);
  element = h("div.viewer", {}, this.#frame);
  #aspect;
  #marked = [];

  constructor() {
    const { element } = this;
    element.onpointerdown = (event) => {
      const { offsetWidth, offsetHeight } = element;
      const isOnScrollbar =
        event.target === element && (offsetWidth > element.clientWidth || offsetHeight > element.clientHeight);
      if (event.pointerType !== "mouse" || event.button || isOnScrollbar) return; // a finger scrolls by itself
      event.preventDefault();
      element.setPointerCapture(event.pointerId);
      let last = event;
      element.onpointermove = (now) => {
        element.scrollBy(last.clientX - now.clientX, last.clientY - now.clientY);
        last = now;
      };
    };
    element.onlostpointercapture = () => (element.onpointermove = null);
    element.ondblclick = (event) => (zoom > 1 ? this.fit() : this.zoomBy(2.5, event));
    element.onwheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return; // which a pinch on a touchpad sets too
      event.preventDefault();
      this.zoomBy(Math.exp(-clamp(event.deltaY, -50, 50) / 200), event);
    };
  }

  show(image) {
    this.#aspect = image.naturalWidth / image.naturalHeight;
    this.#frame.prepend(image);
    this.#resize(zoom);
    this.mark(...this.#marked);
  }

  /** The place under the pointer, or else the middle, stays where it is. */
  zoomBy(factor, pointer) {
    if (!this.#aspect) return;
    const [view, before] = [this.element.getBoundingClientRect(), this.#frame.getBoundingClientRect()];
    const [x, y] = pointer ? [pointer.clientX, pointer.clientY] : [view.x + view.width / 2, view.y + view.height / 2];
    this.#resize(clamp(zoom * factor, this.#whole(), MOST_ZOOM));
    const after = this.#frame.getBoundingClientRect();
    const grown = after.width / before.width;
    this.element.scrollBy(after.x + (x - before.x) * grown - x, after.y + (y - before.y) * grown - y);
    if (!pointer) this.mark(...this.#marked);
  }

  /** To the width, and from there to the whole page. */
  fit() {
    if (!this.#aspect) return;
    this.#resize(zoom === 1 ? this.#whole() : 1);
    this.mark(...this.#marked);
  }

  /** Scrolls only if the line, or the place that is `along` it, is out of view. */
  mark(box, along) {
    this.#marked = [box, along];
    this.#line.hidden = !(box && this.#aspect);
    if (this.#line.hidden) return;
    placeAt(this.#line, box);
    const [view, line] = [this.element.getBoundingClientRect(), this.#line.getBoundingClientRect()];
    const x = line.x + along * line.width - view.x;
    const isAside = x < view.width / 6 || x > (5 * view.width) / 6;
    const isOff = line.top < view.top + MARGIN || line.bottom > view.bottom - MARGIN;
    this.element.scrollBy(
      isAside ? x - view.width / 2 : 0,
      isOff ? line.y + line.height / 2 - view.y - view.height / 2 : 0,
    );
  }

  #whole() {
    return Math.min((this.element.clientHeight * this.#aspect) / this.element.clientWidth, 1) || 1;
  }

  #resize(to) {
    zoom = to;
    this.#frame.style.width = `${100 * zoom}%`;
  }
}
