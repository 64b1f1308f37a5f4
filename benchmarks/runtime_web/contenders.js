// Each gives a function from a window to a forecast. A page holds one, so that none affects another.

async function tfjs(folder, shape, load) {
  const tf = await import("./tfjs.js");
  const model = await load(tf, new URL(`${folder}/model.json`, location).href);
  return (window) => tf.tidy(() => model.predictOnBatch(tf.tensor(window, shape)).dataSync());
}

const CONTENDERS = {
  async pastcast(folder, shape) {
    return tfjs(folder, shape, (await import("./pastcast.js")).loadModel);
  },
  stock(folder, shape) {
    return tfjs(folder, shape, (tf, url) => tf.loadLayersModel(url));
  },
  async onnx(folder, shape) {
    const ort = await import("./ort.wasm.min.mjs");
    ort.env.wasm.numThreads = 1;
    const session = await ort.InferenceSession.create(`${folder}/model.onnx`);
    return async (window) => {
      const feeds = { [session.inputNames[0]]: new ort.Tensor(window, shape) };
      return (await session.run(feeds))[session.outputNames[0]].data;
    };
  },
};

export async function prepare(contender, folder, shape, values) {
  const forecast = await CONTENDERS[contender](folder, shape);
  const window = Float32Array.from(values);
  const first = Array.from(await forecast(window.slice()));

  /** Forecasts for at least this long, each from a window of its own. Gives ms per forecast. */
  async function time(milliseconds) {
    const start = performance.now();
    let count = 0;
    do {
      window[count++ % window.length] = Math.random();
      await forecast(window.slice());
    } while (performance.now() - start < milliseconds);
    return (performance.now() - start) / count;
  }

  return { first, time };
}
