/** Fetching that always ends, and that a bad answer in the browser's cache cannot defeat. */

import { STALL_MS, Stalled } from "./stall";

/** Its message says all that a visitor needs. */
export class NotLoaded extends Error {}

/**
 * What `read` makes of a file, which a failure's message calls `name`. A copy that cannot be read
 * may be one that the browser has cached, so the host is then asked for a fresh one.
 */
export async function download<Content = Response>(
  url: string,
  read = async (response: Response, _: RequestCache) => response as Content,
  name = fileName(url),
): Promise<Content> {
  const load = async (cache: RequestCache) => read(await fetchWhole(url, cache, name), cache);
  try {
    return await load("default").catch((error) => {
      if (error.cause instanceof Stalled) throw error;
      return load("reload");
    });
  } catch (cause) {
    if (cause instanceof NotLoaded) throw cause;
    const reason = cause instanceof Stalled ? cause.message : "it is damaged";
    throw new Error(`Could not load ${name}: ${reason}.`, { cause });
  }
}

function fileName(url: string): string {
  return url.slice(url.lastIndexOf("/") + 1);
}

export async function fetchWhole(url: string, cache: RequestCache, name = fileName(url)) {
  const request = new AbortController();
  let timer = 0;
  const progress = () => {
    clearTimeout(timer);
    timer = setTimeout(() => request.abort(), STALL_MS);
  };
  progress();
  try {
    const response = await fetch(url, { cache, signal: request.signal });
    if (!response.ok) throw new Error(`the host answered with status ${response.status}`);
    // Some hosts answer for a missing file with their front page, and let that be cached.
    if (response.headers.get("Content-Type")?.startsWith("text/html")) {
      throw new Error("the host sent a web page in its place");
    }
    const watching = new TransformStream({
      transform(part, next) {
        progress();
        next.enqueue(part);
      },
    });
    progress();
    return new Response(await new Response(response.body?.pipeThrough(watching)).arrayBuffer());
  } catch (error) {
    const cause = request.signal.aborted ? new Stalled() : (error as Error);
    throw new NotLoaded(`Could not load ${name}: ${cause.message}.`, { cause });
  } finally {
    clearTimeout(timer);
  }
}
