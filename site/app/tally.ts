/** What "Beat the model" remembers. Players are the visitor, the model and no-change, in order. */

export interface PlayedRound {
  /** The origin's time. */
  at: number;
  guess: number;
  errors: number[];
}

/** A list that lasts as long as the tab, through reloads. */
class Kept<Item> {
  private static readonly lists = new Map<string, unknown[]>();
  readonly items: Item[];

  constructor(private readonly key: string) {
    if (!Kept.lists.has(key)) {
      Kept.lists.set(key, []);
      withStorage((storage) => Kept.lists.set(key, JSON.parse(storage.getItem(key) ?? "[]")));
    }
    this.items = Kept.lists.get(key) as Item[];
  }

  add(item: Item): void {
    this.items.push(item);
    withStorage((storage) => storage.setItem(this.key, JSON.stringify(this.items)));
  }
}

/** The runs of a series' rows whose values the game has shown, as their first and last. */
export class Shown extends Kept<[number, number]> {
  note(first: number, last: number): void {
    if (!this.items.some(([from, to]) => from <= first && last <= to)) this.add([first, last]);
  }

  hasAnyOf(first: number, last: number): boolean {
    return this.items.some(([from, to]) => from <= last && first <= to);
  }
}

export class Tally extends Kept<PlayedRound> {
  /** How often a player was closest. A tie counts for all who share it. */
  wins(player: number): number {
    return this.items.filter(({ errors }) => errors[player] === Math.min(...errors)).length;
  }

  meanError(player: number): number {
    return this.items.reduce((sum, { errors }) => sum + errors[player], 0) / this.items.length;
  }
}

function withStorage(use: (storage: Storage) => void): void {
  try {
    use(sessionStorage);
  } catch {
    // A browser that blocks cookies refuses storage too. The tally then lasts until a reload.
  }
}
