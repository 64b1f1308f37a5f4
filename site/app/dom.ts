/** The templates supply every element. One that an overridden template lacks is made unattached. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  id: string,
): HTMLElementTagNameMap[Tag] {
  const found = document.getElementById(id) as HTMLElementTagNameMap[Tag] | null;
  return found ?? document.createElement(tag);
}

/** Leaves unchanged text alone, which spares a layout and a screen reader's repeat. */
export function setText(node: Element, text: string): void {
  if (node.textContent !== text) node.textContent = text;
}

/** `start` is called when a pointer goes down, and returns what follows it until it lifts. */
export function onDrag(
  surface: HTMLElement,
  start: (down: PointerEvent) => (move: PointerEvent) => void,
): void {
  surface.addEventListener("pointerdown", (down) => {
    if (down.button !== 0) return;
    const released = new AbortController();
    const { signal } = released;
    surface.setPointerCapture(down.pointerId);
    surface.addEventListener("pointermove", start(down), { signal });
    surface.addEventListener("lostpointercapture", () => released.abort(), { signal });
  });
}
