// Runs the converted model on the inputs in example.json, and compares it with Keras.

import { loadModel } from "./pastcast.js";
import * as tf from "./tfjs.js";

const SHOWN = 12;
const status = document.querySelector("#status");

async function load() {
  const response = await fetch("example.json");
  if (!response.ok) throw new Error(`example.json: HTTP ${response.status}`);
  return { example: await response.json(), model: await loadModel(tf, "model.json") };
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

function show(loaded) {
  const { outputs, worst } = compare(loaded);
  const table = document.querySelector("#outputs");
  loaded.example.calls[0].forEach(({ name, values }, index) => {
    values.slice(0, SHOWN).forEach((expected, i) => {
      const row = table.insertRow();
      row.insertCell().textContent = `${name}[${i}]`;
      row.insertCell().textContent = outputs[index][i]?.toPrecision(6);
      row.insertCell().textContent = expected.toPrecision(6);
    });
  });
  const matches = worst <= loaded.example.tolerance;
  const verdict = matches
    ? "This browser matches Keras."
    : "This browser's numbers differ from Keras.";
  report(matches, `${verdict} The worst gap is ${worst.toExponential(1)}.`);
}

function report(good, message) {
  status.className = good ? "good" : "bad";
  status.textContent = message;
}

status.textContent = "Loading the model…";
const loading = load();
const ready = loading.then(show);
ready.catch((error) => report(false, `The model did not run: ${error.message}`));

// `pastcast verify` calls these.
window.pastcast = {
  ready,
  async check() {
    const loaded = await loading;
    return { [loaded.example.title]: compare(loaded).worst };
  },
};
