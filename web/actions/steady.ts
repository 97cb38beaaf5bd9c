import { type RefObject, useLayoutEffect, useRef, useState } from "react";

// A tap is aimed a moment before it lands. These keep it from landing on something that was not there when it was aimed.

/** Longer than the gap in a slow double tap. */
export const SETTLE_MS = 1200;
/** A finger does not hit the same pixel twice. */
const FINGER_PIXELS = 24;
const NUDGE_PIXELS = 8;

/** False for a moment after the element has moved on the page, or `meaning` has changed. */
export function useSteady(element: RefObject<HTMLElement | null>, meaning: string): boolean {
  const [upsets, setUpsets] = useState(0);
  const [settled, setSettled] = useState({ meaning, upsets });
  const top = useRef<number>(undefined);

  useLayoutEffect(() => {
    const measure = (): void => {
      const [before, now] = [top.current, (element.current?.getBoundingClientRect().top ?? 0) + window.scrollY];
      top.current = now;
      if (before !== undefined && Math.abs(now - before) > NUDGE_PIXELS) setUpsets((count) => count + 1);
    };
    const observer = new ResizeObserver(measure);
    observer.observe(document.body);
    return () => observer.disconnect();
  }, [element]);

  useLayoutEffect(() => {
    const timer = setTimeout(() => setSettled({ meaning, upsets }), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [meaning, upsets]);
  return settled.meaning === meaning && settled.upsets === upsets;
}

/** Drops the second tap of a double tap whose first took its target away, as closing a dialog or following a link does. */
export function ignoreStrayTaps(): void {
  let last: MouseEvent | undefined;
  const onClick = (event: MouseEvent): void => {
    // The keyboard's clicks have no place.
    if (event.detail === 0) return;
    const isRepeat =
      last !== undefined &&
      event.timeStamp - last.timeStamp < SETTLE_MS &&
      Math.hypot(event.clientX - last.clientX, event.clientY - last.clientY) < FINGER_PIXELS;
    if (isRepeat && last?.target instanceof Node && !last.target.isConnected) {
      event.preventDefault();
      event.stopPropagation();
    } else last = event;
  };
  window.addEventListener("click", onClick, { capture: true });
}
