/** The score of "Beat the model". Players are the visitor, the model and no-change, in order. */

export interface PlayedRound {
  /** The origin's time. */
  at: number;
  guess: number;
  errors: number[];
}

/** Lasts as long as the tab, through reloads. */
export class Tally {
  readonly rounds: PlayedRound[] = [];

  constructor(private readonly key: string) {
    withStorage((storage) => this.rounds.push(...JSON.parse(storage.getItem(key) ?? "[]")));
  }

  add(round: PlayedRound): void {
    this.rounds.push(round);
    withStorage((storage) => storage.setItem(this.key, JSON.stringify(this.rounds)));
  }

  /** How often a player was closest. A tie counts for all who share it. */
  wins(player: number): number {
    return this.rounds.filter(({ errors }) => errors[player] === Math.min(...errors)).length;
  }

  meanError(player: number): number {
    return this.rounds.reduce((sum, { errors }) => sum + errors[player], 0) / this.rounds.length;
  }
}

function withStorage(use: (storage: Storage) => void): void {
  try {
    use(sessionStorage);
  } catch {
    // A browser that blocks cookies refuses storage too. The tally then lasts until a reload.
  }
}
