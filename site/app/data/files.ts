import { download } from "../../runtime/download";
import { type Packed, type Tables, unpack } from "./packing";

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

/** One file of `data/`: its tables, and whatever else it holds. */
export async function loadFile<Extra>(
  folder: string,
  name: string,
): Promise<Extra & { table: Tables }> {
  const path = `data/${name}.json`;
  const response = await download(`${folder}/${path}`, path);
  try {
    const { tables, data, ...extra }: Packed & Extra = await response.json();
    return { ...(extra as Extra), table: await unpack({ tables, data }) };
  } catch (cause) {
    throw new Error(`Could not load ${path}: it is damaged.`, { cause });
  }
}
