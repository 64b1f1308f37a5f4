/** The stored description of features. `pastcast/formats/features.py` defines each operation. */

import type { Clock } from "./calendar";
import type { Description } from "./records";

type Graph = Description["graph"];

/** A graph, with what its nodes look up. */
export interface Features {
  graph: Graph;
  clock: Clock;
  /** By place, and by `place/name` for each holiday: ascending days since 1970. */
  holidays: Record<string, number[]>;
}

/** The nodes behind `outputs`, each after its inputs. Nothing behind a `given` one counts. */
export function needed(
  graph: Graph,
  outputs: string[],
  given: (node: string) => boolean,
): string[] {
  const ordered = new Set<string>();
  const visit = (node: string) => {
    if (ordered.has(node)) return;
    if (!given(node)) graph[node].inputs.forEach(visit);
    ordered.add(node);
  };
  outputs.forEach(visit);
  return [...ordered];
}
