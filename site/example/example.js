// Runs the converted model on the inputs in example.json, and compares it with Keras.

import { loadModel } from "./pastcast.js";
import * as tf from "./tfjs.js";

// The query names the conversion, so that no cache answers with the files of another.
// TensorFlow.js passes it on from model.json to the weights.
const { search, searchParams } = new URL(import.meta.url);
const SHOWN = 12;

async function load() {
  const response = await fetch(`example.json${search}`);
  if (!response.ok) throw new Error(`example.json: HTTP ${response.status}`);
  const example = await response.json();
  const model = await loadModel(tf, `model.json${search}`);
  const { weightsSha256 } = model.getUserDefinedMetadata();
  if (example.version !== searchParams.get("v") || example.weightsSha256 !== weightsSha256) {
    throw new Error("this page and the files beside it come from different conversions.");
  }
  return { example, model };
}

/** The values of each output. */
function predict(model, inputs) {
  return tf.tidy(() => {
    const tensors = inputs.map(({ values, shape }) => tf.tensor(values, shape));
    return [model.predictOnBatch(tensors)].flat().map((output) => Array.from(output.dataSync()));
  });
}

/** Relative to the largest value, where that is over 1. NaN if any value is NaN. */
function gap(actual, expected) {
  const largest = (values) => values.reduce((a, b) => Math.max(a, Math.abs(b)), 0);
  if (actual.length !== expected.length) return Infinity;
  return largest(actual.map((value, i) => value - expected[i])) / Math.max(1, largest(expected));
}

function compare({ model, example }) {
  model.resetStates();
  const results = example.calls.map(() => predict(model, example.inputs));
  const gaps = example.calls.flatMap((outputs, call) =>
    outputs.map(({ values }, index) => gap(results[call][index], values)),
  );
  return { outputs: results[0], worst: Math.max(...gaps) };
}

function show(example, outputs) {
  const table = document.querySelector("#outputs");
  example.calls[0].forEach(({ name, values }, index) => {
    values.slice(0, SHOWN).forEach((expected, i) => {
      const row = table.insertRow();
      row.insertCell().textContent = `${name}[${i}]`;
      row.insertCell().textContent = outputs[index][i]?.toPrecision(6);
      row.insertCell().textContent = expected.toPrecision(6);
    });
  });
}

export async function run() {
  const { example, model } = await load();
  const { outputs, worst } = compare({ example, model });
  show(example, outputs);
  return { title: example.title, worst, matches: worst <= example.tolerance };
}
