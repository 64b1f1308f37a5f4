/** The score of "Beat the model". Players are the visitor, the model and no-change, in order. */

export class Tally {
  rounds = 0;
  /** How often each was closest. A tie counts for all who share it. */
  readonly wins = [0, 0, 0];
  private readonly totals = [0, 0, 0];

  /** Returns each player's error. */
  add(forecasts: number[], outcome: number): number[] {
    const errors = forecasts.map((forecast) => Math.abs(forecast - outcome));
    this.rounds++;
    errors.forEach((error, player) => {
      this.totals[player] += error;
      if (error === Math.min(...errors)) this.wins[player]++;
    });
    return errors;
  }

  meanErrors(): number[] {
    return this.totals.map((total) => total / this.rounds);
  }
}
