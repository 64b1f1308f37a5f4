/** A fault of the visitor's file. The page shows its message, and points to the command. */
export class Refusal extends Error {}

export function quoted(text: string): string {
  return `“${text.length > 40 ? `${text.slice(0, 40)}…` : text}”`;
}
