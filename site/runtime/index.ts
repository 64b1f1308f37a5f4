/** Loads networks into pastcast's own copy of TensorFlow.js. */

import { loadModel, register } from "./module";
import { type Network, networkOf } from "./network";
import * as tf from "./tfjs";

export async function loadNetwork(url: string): Promise<Network> {
  const model = await loadModel(tf, url);
  return networkOf(tf, await register(tf), model);
}
