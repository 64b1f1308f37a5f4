/** pastcast.js, the ES module that `pastcast convert` ships. It holds no TensorFlow.js. */

import type { io } from "@tensorflow/tfjs-core";
import type { LayersModel } from "@tensorflow/tfjs-layers";
import { addCustomLayers } from "./custom";
import { download, fetchWhole, NotLoaded } from "./download";
import { replaceStockLayers } from "./fast";
import { fuse } from "./fused";
import type { Tf } from "./host";
import { type Kernels, loadSimdKernels } from "./kernels";
import { plainKernels } from "./plain";

const registered = new WeakMap<object, Promise<Kernels>>();

/** Adds the custom layers to a TensorFlow.js, and with SIMD the fast ones. Call it before loading. */
export function register(tf: Tf): Promise<Kernels> {
  const done =
    registered.get(tf) ??
    loadSimdKernels().then((simd) => {
      const kernels = simd ?? plainKernels();
      addCustomLayers(tf, kernels);
      if (simd) replaceStockLayers(tf, simd);
      return kernels;
    });
  registered.set(tf, done);
  return done;
}

/** Registers the layers and loads a model. The URL may be relative to the page. */
export async function loadModel(tf: Tf, url: string | URL): Promise<LayersModel> {
  // Given a bare file name, TensorFlow.js would look for the weights at the server's root.
  const address = new URL(url, globalThis.document?.baseURI ?? location.href).href;
  const read = async (model: Response, cache: RequestCache) => {
    const fetchFunc = async (file: unknown) =>
      file === address ? model : fetchWhole(String(file), cache);
    const files = (await tf.io.http(address, { fetchFunc }).load?.()) ?? {};
    await checkWeights(tf, files, cache);
    return files;
  };
  const [files, kernels] = await Promise.all([download(address, read), register(tf)]);
  return fuse(tf, kernels, await tf.loadLayersModel(tf.io.fromMemory(files)));
}

async function checkWeights(tf: Tf, files: io.ModelArtifacts, cache: RequestCache): Promise<void> {
  const sizes = (files.weightSpecs ?? []).map(({ shape, quantization }) =>
    shape.reduce((a, b) => a * b, quantization?.dtype === "float16" ? 2 : 4),
  );
  const expected = sizes.reduce((sum, size) => sum + size, 0);
  const weights = tf.io.CompositeArrayBuffer.join(files.weightData);
  // TensorFlow.js would take the missing weights to be zeros.
  if (weights.byteLength !== expected) {
    throw new NotLoaded(`The weights have ${weights.byteLength} bytes, and not ${expected}.`);
  }
  // The host's own weights are run as they are. Only pages on https can take a checksum.
  const checksum = files.userDefinedMetadata?.weightsSha256;
  if (cache === "reload" || !checksum || !crypto.subtle) return;
  const digest = [...new Uint8Array(await crypto.subtle.digest("SHA-256", weights))];
  if (digest.map((byte) => byte.toString(16).padStart(2, "0")).join("") !== checksum) {
    throw new Error("Its weights do not have their checksum.");
  }
}
