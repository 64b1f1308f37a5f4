/** A table as its user gave it: the module's rows, or the playground's text. */

/** Text is trimmed, and an empty cell is "". */
export type Cell = string | number;

/** A fault of the user's table, and not of this program. */
export class Refusal extends Error {}

export interface Question {
  topic: "time" | "series" | "column" | "dates" | "decimal" | "repeats";
  options: string[];
  /** Why the table leaves it open. Without one, the first option is the likeliest. */
  doubt?: string;
}

export interface Sheet {
  names: string[];
  /** Takes one of `names`. */
  cells(name: string): Cell[];
  /** Between the cells, where they came as one text. */
  separator?: string;
  /** Such as "line 7". */
  where(row: number): string;
  /** The index of the option that the user wants. It throws while a doubt has no answer. */
  choose(question: Question): number;
  /** Tells the user of a fault that reading can go on from, or throws where nobody would hear. */
  tolerate(topic: Question["topic"], fault: string, remedy: string): void;
}

export function quoted(cell: Cell): string {
  const text = String(cell);
  return `“${text.length > 40 ? `${text.slice(0, 40)}…` : text}”`;
}

/** A column's name as the sheet spells it, in whatever letter case. */
export function findName({ names }: Sheet, name: string): string | undefined {
  const plain = (text: string) => text.trim().replace(/\s+/g, " ").toLowerCase();
  return names.includes(name) ? name : names.find((other) => plain(other) === plain(name));
}

export function cellsOf(sheet: Sheet, name: string): Cell[] {
  const found = findName(sheet, name);
  if (found !== undefined) return sheet.cells(found);
  throw new Refusal(`The rows have no column ${name}. They have: ${sheet.names.join(", ")}.`);
}

export function textsOf(sheet: Sheet, name: string): string[] {
  return cellsOf(sheet, name).map(String);
}

export function share<Item>(items: Item[], test: (item: Item) => unknown): number {
  return items.filter(test).length / items.length;
}

export function gapsOf(numbers: number[]): number[] {
  return numbers.slice(1).map((number, row) => number - numbers[row]);
}
