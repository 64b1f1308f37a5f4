/** Keeps the results of recent loads. A failure is not kept, so asking again tries again. */
export class Recent<Value> {
  private readonly entries = new Map<string, Promise<Value>>();

  constructor(private readonly capacity: number) {}

  get(key: string, load: () => Promise<Value>): Promise<Value> {
    const entry =
      this.entries.get(key) ??
      load().catch((error) => {
        this.entries.delete(key);
        throw error;
      });
    this.entries.delete(key);
    this.entries.set(key, entry);
    if (this.entries.size > this.capacity) this.entries.delete([...this.entries.keys()][0]);
    return entry;
  }
}
