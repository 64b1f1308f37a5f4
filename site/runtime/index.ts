/** What the replay page needs of a network: a forecast from a window, or from a stream of rows. */

import type { Tensor } from "@tensorflow/tfjs-core";
import { floats } from "./host";
import { loadModel, register } from "./module";
import { openStream, type Stream } from "./stream";
import * as tf from "./tfjs";

export type { Stream };

export interface Network {
  /** Takes [steps, features], row by row, and gives the flat output. */
  predict(window: Float32Array, steps: number): Float32Array;
  /** A new stream, or null unless the network is a chain of causal layers with state. */
  stream(): Stream | null;
}

export async function loadNetwork(url: string): Promise<Network> {
  const model = await loadModel(tf, url);
  const kernels = await register(tf);
  return {
    predict(window, steps) {
      model.resetStates();
      return tf.tidy(() => {
        const x = tf.tensor(window, [1, steps, window.length / steps]);
        return floats(model.predictOnBatch(x) as Tensor).slice();
      });
    },
    stream: () => openStream(tf, kernels, model),
  };
}
