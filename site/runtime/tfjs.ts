/** The part of TensorFlow.js that pastcast needs, unmodified, on the CPU. */

import "@tensorflow/tfjs-backend-cpu";

export {
  concat,
  dispose,
  engine,
  io,
  keep,
  memory,
  serialization,
  tensor,
  tidy,
} from "@tensorflow/tfjs-core";
export { initializers, layers, loadLayersModel } from "@tensorflow/tfjs-layers";
