// This file tells a view its width, once it has one and again when that changes.
import { element } from "./dom.ts";

const listeners = new WeakMap<Element, (width: number) => void>();
const resizing = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries) {
    if (target.isConnected) listeners.get(target)?.(Math.floor(contentRect.width));
    else resizing.unobserve(target);
  }
});

/** The gauge has no height, so what a listener draws does not resize what is being watched. */
export function widthGauge(onWidth: (width: number) => void): HTMLElement {
  const gauge = element("div");
  listeners.set(gauge, (width) => width > 0 && onWidth(width));
  resizing.observe(gauge);
  return gauge;
}
