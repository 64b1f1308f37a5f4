/** A finger that has moved this many pixels sideways is dragging, and not scrolling. */
const SLOP = 8;

/** The templates supply every element. One that an overridden template lacks is made unattached. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  id: string,
): HTMLElementTagNameMap[Tag] {
  const found = document.getElementById(id) as HTMLElementTagNameMap[Tag] | null;
  return found ?? document.createElement(tag);
}

export function create<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
): HTMLElementTagNameMap[Tag] {
  return Object.assign(document.createElement(tag), properties);
}

/** Leaves unchanged text alone, which spares a layout and a screen reader's repeat. */
export function setText(node: Element, text: string): void {
  if (node.textContent !== text) node.textContent = text;
}

/** Sets the text of the element with this id. */
export function write(id: string, text: string): void {
  setText(element("span", id), text);
}

/** In a table's body, each row starts with its name. */
export function fillRows(part: HTMLTableSectionElement, rows: string[][]): void {
  const scope = part.matches("thead") ? "col" : "row";
  const cell = (textContent: string, i: number) =>
    i && scope === "row" ? create("td", { textContent }) : create("th", { textContent, scope });
  part.replaceChildren();
  for (const texts of rows) part.insertRow().append(...texts.map(cell));
}

/**
 * `start` is called when a pointer goes down, and returns what follows it until it lifts, if anything.
 * A finger is followed only once it moves sideways: until then it may be scrolling the page.
 */
export function onDrag(
  surface: HTMLElement,
  start: (down: PointerEvent) => ((move: PointerEvent) => void) | null,
): void {
  surface.addEventListener("pointerdown", (down) => {
    const follow = isPress(down) ? start(down) : null;
    if (!follow) return;
    let dragging = down.pointerType === "mouse";
    const onMove = (move: PointerEvent) => {
      const [across, along] = [move.clientX - down.clientX, move.clientY - down.clientY];
      dragging ||= Math.abs(across) > Math.max(SLOP, Math.abs(along));
      if (dragging) follow(move);
    };
    followPointer(surface, down, onMove);
  });
}

export function isPress({ button, isPrimary }: PointerEvent): boolean {
  return button === 0 && isPrimary;
}

/** Until it lifts, which aborts the signal. */
export function followPointer(
  surface: HTMLElement,
  down: PointerEvent,
  move: (event: PointerEvent) => void,
): AbortSignal {
  const released = new AbortController();
  const { signal } = released;
  surface.setPointerCapture(down.pointerId);
  surface.addEventListener("pointermove", (event) => event.isPrimary && move(event), { signal });
  for (const end of ["pointerup", "pointercancel"]) {
    surface.addEventListener(end, () => released.abort(), { signal });
  }
  return signal;
}
