import { type Tables, unpackFile } from "../../forecaster/packing";
import { download } from "../../runtime/download";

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

/** A file that `read` cannot take counts as damaged. */
export function loadJson<Stored, Content = Stored>(
  folder: string,
  name: string,
  read = async (stored: Stored) => stored as unknown as Content,
): Promise<Content> {
  const path = `${name}.json`;
  return download(`${folder}/${path}`, async (response) => read(await response.json()), path);
}

export function loadTables(folder: string, name: string): Promise<Tables> {
  const read = async (file: Response) => unpackFile(new Uint8Array(await file.arrayBuffer()));
  return download(`${folder}/${name}.dat`, read, `${name}.dat`);
}
