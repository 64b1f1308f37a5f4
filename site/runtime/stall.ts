/** How long a host may send nothing before the visitor is told. */
export const STALL_MS = 30_000;

export class Stalled extends Error {
  constructor() {
    super(`the host sent nothing for ${STALL_MS / 1000} seconds`);
  }
}
