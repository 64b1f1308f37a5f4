/** What a forecaster needs of a network: outputs for a window, a batch, or a stream of rows. */

import type { Tensor } from "@tensorflow/tfjs-core";
import type { LayersModel } from "@tensorflow/tfjs-layers";
import { floats, type Tf } from "./host";
import type { Kernels } from "./kernels";
import { openStream, type Stream } from "./stream";

export interface Network {
  /** Takes [steps, features], row by row, and gives the flat output. */
  predict(window: Float32Array, steps: number): Float32Array;
  /** Takes [rows, values] for each input, by its name, and gives the flat output. */
  predictBatch(ports: Record<string, Float32Array>, rows: number): Float32Array;
  /** A new stream, or null unless the network is a chain of causal layers with state. */
  stream(): Stream | null;
}

export function networkOf(tf: Tf, kernels: Kernels, model: LayersModel): Network {
  const run = (inputs: () => Tensor[]) =>
    tf.tidy(() => floats(model.predictOnBatch(inputs()) as Tensor).slice());
  return {
    predict(window, steps) {
      model.resetStates();
      return run(() => [tf.tensor(window, [1, steps, window.length / steps])]);
    },
    predictBatch: (ports, rows) =>
      run(() => model.inputNames.map((x) => tf.tensor(ports[x], [rows, ports[x].length / rows]))),
    stream: () => openStream(tf, kernels, model),
  };
}
