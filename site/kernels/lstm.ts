import { addProduct, product, sigmoid, tanh } from "./elementwise";
import { multiplyAdd } from "./multiply";

export function lstmSteps(
  steps: usize,
  gates: usize,
  width: usize,
  last: usize,
  advance: usize,
  memory: usize,
  matrix: usize,
  units: usize,
): void {
  const padded = (units + 3) & ~3;
  for (let step: usize = 0; step < steps; step++) {
    const fresh = gates + 3 * padded;
    const next = last + advance;
    multiplyAdd(gates, 0, gates, 0, last, 0, 1, matrix, units, width);
    sigmoid(gates, gates, 3 * padded);
    tanh(fresh, fresh, padded);
    product(memory, memory, gates + padded, padded);
    addProduct(memory, gates, fresh, padded);
    tanh(next, memory, padded);
    product(next, next, gates + 2 * padded, padded);
    gates += width;
    last = next;
  }
}
