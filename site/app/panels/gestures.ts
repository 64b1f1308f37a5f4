/** Dragging and the wheel on the chart, and the keys anywhere in the replay. */

import { element, onDrag } from "../dom";
import type { Page } from "../page";
import { zoom } from "./choices";

const TAKES_KEYS = "textarea, select, input:not([type=range], [type=checkbox])";

export function addGestures(page: Page, togglePlay: () => void): void {
  const [{ player }, chart] = [page, element("div", "chart")];
  onDrag(chart, (down) => {
    const from = player.position();
    const rows = player.scene ? player.scene.last - player.scene.first : 0;
    return (move) => {
      const moved = Math.round(((down.clientX - move.clientX) / chart.clientWidth) * rows);
      // A drag that misses the latest values must not throw the edits away.
      const isHeld = player.view.game || player.view.edits.length;
      if (!isHeld && from + moved !== player.position()) player.seek(from + moved);
    };
  });

  // A pinch on a trackpad arrives as Ctrl and the wheel. The plain wheel scrolls the page.
  const onWheel = (event: WheelEvent) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    zoom(page, event.deltaY > 0 ? 1.1 : 1 / 1.1);
  };
  chart.addEventListener("wheel", onWheel, { passive: false });

  document.addEventListener("keydown", (event) => {
    const target = event.target as Element;
    if (event.altKey || event.ctrlKey || event.metaKey || player.view.game) return;
    if (target !== document.body && !target.closest("#replay")) return;
    if (target.matches(TAKES_KEYS) || target.closest("#what-if")) return;
    const stride = event.shiftKey ? 10 : 1;
    if (event.key === "ArrowLeft") player.step(-stride);
    else if (event.key === "ArrowRight") player.step(stride);
    else if (event.key === "+" || event.key === "=") zoom(page, 0.5);
    else if (event.key === "-") zoom(page, 2);
    else if (event.key === " " && target.matches("#chart, #scrubber")) togglePlay();
    else return;
    event.preventDefault();
  });
}
