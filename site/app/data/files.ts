import { type Tables, unpackFile } from "../../forecaster/packing";
import { Recent } from "../../forecaster/recent";
import { download } from "../../runtime/download";

const kept = new Recent<unknown>(Number.POSITIVE_INFINITY);

/** A file that `read` cannot take counts as damaged. */
export function loadJson<Stored, Content = Stored>(
  folder: string,
  name: string,
  read = async (stored: Stored) => stored as unknown as Content,
): Promise<Content> {
  const path = `${name}.json`;
  return download(`${folder}/${path}`, async (response) => read(await response.json()), path);
}

/** For a file that is asked for often, and is loaded once. */
export function keptJson<Content>(folder: string, name: string): Promise<Content> {
  return kept.get(`${folder}/${name}`, () => loadJson(folder, name)) as Promise<Content>;
}

export function loadTables(folder: string, name: string): Promise<Tables> {
  const read = async (file: Response) => unpackFile(new Uint8Array(await file.arrayBuffer()));
  return download(`${folder}/${name}.dat`, read, `${name}.dat`);
}
