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

export function loadJson<Content>(folder: string, name: string): Promise<Content> {
  return loadFile(folder, `${name}.json`, (response) => response.json());
}

export function loadTables(folder: string, name: string): Promise<Tables> {
  return loadFile(folder, `${name}.dat`, async (response) =>
    unpackFile(new Uint8Array(await response.arrayBuffer())),
  );
}

async function loadFile<Content>(
  folder: string,
  path: string,
  read: (response: Response) => Promise<Content>,
): Promise<Content> {
  const response = await download(`${folder}/${path}`, path);
  try {
    return await read(response);
  } catch (cause) {
    throw new Error(`Could not load ${path}: it is damaged.`, { cause });
  }
}
