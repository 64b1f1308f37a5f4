/** Tens of thousands of names are searched at each key. */
const plainNames = new Map<string, string>();

/** Whether a name holds every word that was typed, whatever the case and the accents. */
export function matcher(typed: string): (name: string) => boolean {
  const words = plain(typed).split(/\s+/);
  return (name) => {
    const text = plainNames.get(name) ?? plain(name);
    plainNames.set(name, text);
    return words.every((word) => text.includes(word));
  };
}

function plain(text: string): string {
  return text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
}
