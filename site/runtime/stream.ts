/** Runs a causal chain of layers a few rows at a time, carrying its state from call to call. */

import type { Tensor } from "@tensorflow/tfjs-core";
import type { LayersModel } from "@tensorflow/tfjs-layers";
import { runCell, stateLength } from "./cell";
import { floats, type Layer, listed, type Tf } from "./host";
import type { Kernels } from "./kernels";
import { cellOf, type RecurrentCell } from "./recurrence";

export interface Stream {
  /** Each recurrent layer's states joined in layer order, h then c. Zeros by default. */
  reset(state?: Float32Array): void;
  /** Advances over [steps, features], and gives the network's output at the last of them. */
  feed(rows: Float32Array): Float32Array;
}

const RECURRENT = ["LSTM", "GRU", "SimpleRNN", "PastcastRecurrent"];
/** pastcast writes each of these to work on the last axis alone. */
const ROW_WISE = [
  "Activation",
  "BatchNormalization",
  "Dense",
  "LayerNormalization",
  "LeakyReLU",
  "PastcastElementwise",
  "ReLU",
  "Rescaling",
  "ThresholdedReLU",
];
/** Begins the names of the layers that map the last row straight to outputs, beside the chain. */
const LINEAR_PATH = "linear_path";

export function openStream(tf: Tf, kernels: Kernels, model: LayersModel): Stream | null {
  const [input, ...chain] = model.layers.filter(({ name }) => !name.startsWith(LINEAR_PATH));
  const line = model.layers.find(({ name }) => name === LINEAR_PATH);
  const cells = chain.map(forwardCell);
  if (model.outputs.length > 1 || !isCausalChain(input, chain, cells)) return null;
  const features = model.inputs[0].shape[2] ?? 0;
  const states = cells.map((cell) => new Float32Array(cell ? stateLength(cell) : 0));
  const length = states.reduce((sum, state) => sum + state.length, 0);
  const lastRecurrent = cells.findLastIndex((cell) => cell !== null);

  function advance(x: Tensor, layer: Layer, index: number, lastRow: Tensor): Tensor {
    const cell = cells[index];
    if (line && joinsLine(layer)) return layer.apply([x, line.apply(lastRow) as Tensor]) as Tensor;
    if (!cell) return layer.apply(x) as Tensor;
    const pass = { returnSequences: index < lastRecurrent && cell.returnSequences };
    const kept = runCell(kernels, cell, floats(x), states[index], pass);
    const steps = cell.returnSequences ? [kept.length / cell.units] : [];
    return tf.tensor(kept, [1, ...steps, cell.units]);
  }

  return {
    reset(state = new Float32Array(length)) {
      if (state.length !== length) {
        throw new Error(`This network's state has ${length} numbers, and not ${state.length}.`);
      }
      let start = 0;
      for (const part of states) {
        part.set(state.subarray(start, start + part.length));
        start += part.length;
      }
    },
    feed(rows) {
      if (rows.length === 0 || rows.length % features !== 0) {
        throw new Error(`A stream takes one or more rows of ${features} numbers.`);
      }
      const shape = [1, rows.length / features, features];
      return tf.tidy(() => {
        const lastRow = tf.tensor(rows.slice(-features), [1, features]);
        const step = (x: Tensor, layer: Layer, index: number) => advance(x, layer, index, lastRow);
        return floats(chain.reduce(step, tf.tensor(rows, shape))).slice();
      });
    },
  };
}

function forwardCell(layer: Layer): RecurrentCell | null {
  const cell = RECURRENT.includes(layer.getClassName()) ? cellOf(layer) : null;
  return cell && !cell.goBackwards && !cell.returnState ? cell : null;
}

function joinsLine(layer: Layer): boolean {
  return listed(layer.input)[1]?.sourceLayer.name === LINEAR_PATH;
}

/** Whether each layer feeds only the next, and none looks across time but through its state. */
function isCausalChain(start: Layer, chain: Layer[], cells: (RecurrentCell | null)[]) {
  const linked = chain.every((layer, index) => {
    const [input, ...others] = listed(layer.input);
    return others.length === +joinsLine(layer) && input.sourceLayer === (chain[index - 1] ?? start);
  });
  // Once a layer has kept only the last step, there is no time left to look across.
  const last = cells.findLastIndex((cell) => cell !== null);
  const overTime = cells[last]?.returnSequences ? chain : chain.slice(0, last);
  const causal = overTime.every(
    (layer, index) => cells[index] || ROW_WISE.includes(layer.getClassName()),
  );
  return last >= 0 && linked && causal;
}
