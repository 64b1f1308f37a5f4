"""Runs Keras models in Chromium, on each path that a visitor's browser may take."""

import itertools
import json
import shutil
import subprocess
from pathlib import Path

import keras
import numpy as np

from pastcast.conversion.graph import to_graph
from pastcast.exporter.browser_code import ASSETS
from pastcast.exporter.conversion.probes import keras_outputs, probe_inputs, worst_gap
from pastcast.exporter.conversion.tfjs import write_tfjs

# How many builds of the kernels the browser refuses. "stock" never loads pastcast.js.
REFUSED = {"relaxed": 0, "simd": 1, "plain": 2, "stock": 0}
OPEN = """async ([path, refused]) => {
    const instantiate = WebAssembly.instantiate;
    WebAssembly.instantiate = (code) => instantiate(refused-- > 0 ? code.slice(0, 9) : code);
    if (path === "site") return void Object.assign(window, await import("./site.js"));
    // With no kernels, every stock layer runs: so that path tries the site's trimmed TF.js.
    window.tf = path === "plain" ? (await import("./site.js")).tf : await import("./tfjs.js");
    window.load = (url) => tf.loadLayersModel(new URL(url, location).href);
    if (path === "stock") return path;
    const { loadModel, register } = await import("./pastcast.js");
    window.load = (url) => loadModel(tf, url);
    return (await register(tf)).name;
}"""
BUNDLE_SITE = """import { build } from "esbuild";
import { trimming } from "./site/trimming.mjs";
const contents = "export * from './site/runtime/index'; export * as tf from './site/runtime/tfjs';";
await build({
    stdin: { contents, resolveDir: "." },
    bundle: true,
    format: "esm",
    loader: { ".wasm": "binary" },
    plugins: [trimming],
});"""
PREDICT = """async ([url, inputs, calls]) => {
    const model = await load(url);
    const tensors = JSON.parse(inputs).map((x) => tf.tensor(x));
    const results = Array.from({ length: calls }, () =>
        tf.tidy(() => [model.predictOnBatch(tensors)].flat().map((y) => y.arraySync())));
    tf.dispose(tensors);
    return JSON.stringify(results);
}"""


def install_runtime(folder):
    shutil.copytree(ASSETS / "example", folder)
    (folder / "index.html").write_text("<link rel=icon href=data:,>")
    command = [shutil.which("node"), "--input-type=module", "--eval", BUNDLE_SITE]
    (folder / "site.js").write_bytes(
        subprocess.check_output(command, cwd=Path(__file__).parents[2])
    )


class Lab:
    def __init__(self, context, folder, url):
        self.context, self.folder, self.url = context, folder, url
        self.pages, self.numbers = {}, itertools.count()

    def page(self, path, *, site=False):
        """With `site`, it has `loadNetwork` and `tf`; otherwise `load` and `tf`."""
        if (path, site) not in self.pages:
            page = self.pages[path, site] = self.context.new_page()
            page.goto(self.url)
            taken = page.evaluate(OPEN, ["site" if site else path, REFUSED[path]])
            assert site or taken == path
        return self.pages[path, site]

    def write(self, model):
        name = f"model{next(self.numbers)}"
        write_tfjs(to_graph(model), self.folder / name)
        return f"{name}/model.json"

    def gaps(self, model, inputs=None, *, paths=("relaxed", "plain"), calls=1):
        """The worst gap on each path, and in stock TF.js if the model claims to need no more."""
        inputs = inputs or probe_inputs(to_graph(model), steps=12)
        expected = keras.tree.flatten(keras_outputs(model, inputs, calls=calls))
        url = self.write(model)
        custom = json.loads((self.folder / url).read_text())["userDefinedMetadata"]["customLayers"]
        question = [url, json.dumps([x.astype(float).tolist() for x in inputs]), calls]
        gaps = {}
        for path in [*paths, *([] if custom else ["stock"])]:
            results = json.loads(self.page(path).evaluate(PREDICT, question))
            actual = [np.array(y, float) for outputs in results for y in outputs]
            gaps[path] = worst_gap(actual, expected)
        return gaps


def chain(shape, *layers, dtype="float32", batch=None):
    return keras.Sequential([keras.Input(shape, batch, dtype=dtype), *layers])


def wired(function, *shapes):
    inputs = [keras.Input(shape) for shape in shapes]
    return keras.Model(inputs if inputs[1:] else inputs[0], function(*inputs))


def randomised(model, seed=0):
    """Fresh weights have zero biases and unit scales, which would hide mistakes."""
    random = np.random.default_rng(seed)
    for weight in model.weights:
        if weight.dtype == "float32":
            spread = min(0.5, np.prod(weight.shape[:-1]) ** -0.5)
            values = random.normal(scale=spread, size=weight.shape)
            weight.assign(np.abs(values) + 0.3 if "variance" in weight.name else values)
    return model


def with_long_memory(model):
    """Random gates forget within 60 steps, and then lost state would go unseen."""
    for layer in model._flatten_layers():
        if isinstance(layer, keras.layers.LSTMCell | keras.layers.GRUCell):
            gate = int(isinstance(layer, keras.layers.LSTMCell))
            bias = layer.bias.numpy()
            np.atleast_2d(bias)[0, gate * layer.units : (gate + 1) * layer.units] += 5
            layer.bias.assign(bias)
    return model
