/**
 * Replaces stock layers by subclasses that run on the kernels. Each leaves to its parent whatever
 * it does not cover, so other models on the page, and training, work as before.
 */

import type { serialization, Tensor } from "@tensorflow/tfjs-core";
import type { RNN } from "@tensorflow/tfjs-layers";
import { floats, joined, type Layer, listed, perWeights, sample, type Tf } from "./host";
import type { Kernels } from "./kernels";
import { convolve, EACH_ROW, packFilter } from "./linear";
import { cellOf, recur } from "./recurrence";
import { combine, standardise, swish } from "./rowwise";

type Inputs = Tensor | Tensor[];
interface Options {
  training?: boolean;
  mask?: Tensor;
  initialState?: Tensor[];
}
type Concrete<L> = L & { call(inputs: Inputs, options: Options): Inputs };
/** Gives the layer's output, or null to let the stock layer compute it. */
type Shortcut<L> = (layer: L, x: Tensor, options: Options, all: Tensor[]) => Inputs | null;

interface Linear extends Layer {
  activation: { apply(x: Tensor): Tensor; getClassName(): string };
}
interface Conv1D extends Linear {
  strides: number[];
  dilationRate: number[];
  padding: string;
  dataFormat: string;
}
interface LayerNormalization extends Layer {
  axis: number[];
  epsilon: number;
}
interface Bidirectional extends Layer {
  forwardLayer: RNN;
  backwardLayer: RNN;
  mergeMode: string | null;
}

const filterOf = perWeights((layer: Linear, [kernel, bias]) => {
  const { shape } = layer.getWeights()[0];
  const taps = shape.length === 3 ? shape[0] : 1;
  return packFilter(kernel, bias ?? new Float32Array(shape[shape.length - 1]), taps);
});

export function replaceStockLayers(tf: Tf, kernels: Kernels): void {
  function replace<L extends Layer>(className: string, shortcut: Shortcut<L>): void {
    const [registered] = tf.serialization.SerializationMap.getMap().classNameMap[className];
    const Stock = registered as unknown as new () => Concrete<Layer>;
    class Fast extends Stock {
      call(inputs: Inputs, options: Options = {}): Inputs {
        const needsGradients = options.training || tf.engine().isTapeOn();
        const output = needsGradients
          ? null
          : tf.tidy(
              () =>
                shortcut(this as Layer as L, listed(inputs)[0], options, listed(inputs)) ??
                undefined,
            );
        return output ?? super.call(inputs, options);
      }
    }
    tf.serialization.registerClass(Fast as unknown as serialization.SerializableConstructor<Fast>);
  }

  const rectifies = (layer: Linear) => layer.activation.getClassName() === "relu";
  function activate(layer: Linear, y: Tensor): Tensor {
    if (layer.activation.getClassName() === "swish")
      return tf.tensor(swish(kernels, floats(y)), y.shape);
    return rectifies(layer) ? y : layer.activation.apply(y);
  }

  replace<Linear>("Dense", (layer, x) => {
    const filter = filterOf(layer);
    const y = convolve(kernels, filter, floats(x), EACH_ROW, rectifies(layer));
    return activate(layer, tf.tensor(y, [...x.shape.slice(0, -1), filter.units]));
  });

  replace<LayerNormalization>("LayerNormalization", (layer, x) => {
    const weights = layer.getWeights().map(floats);
    if (weights.length < 2 || layer.axis.join() !== String(x.rank - 1)) return null;
    return tf.tensor(standardise(floats(x), weights[0], weights[1], layer.epsilon), x.shape);
  });

  for (const operation of ["Add", "Multiply"] as const) {
    replace(operation, (_layer, x, _options, all) =>
      all.every(({ shape }) => shape.join() === x.shape.join())
        ? tf.tensor(combine(operation, all.map(floats)), x.shape)
        : null,
    );
  }

  replace<Conv1D>("Conv1D", (layer, x) => {
    if (layer.dataFormat !== "channelsLast" || layer.padding === "causal") return null;
    const filter = filterOf(layer);
    const [stride] = layer.strides;
    const sweep = { stride, dilation: layer.dilationRate[0], same: layer.padding === "same" };
    const samples = Array.from({ length: x.shape[0] }, (_, index) =>
      convolve(kernels, filter, sample(x, index), sweep, rectifies(layer)),
    );
    const shape = [samples.length, samples[0].length / filter.units, filter.units];
    return activate(layer, tf.tensor(joined(samples), shape));
  });

  for (const className of ["LSTM", "GRU", "SimpleRNN"]) {
    replace<RNN>(className, (layer, x, { initialState, mask }) => {
      const cell = cellOf(layer);
      const initial = initialState ?? (layer.stateful ? layer.states : []);
      // Before the first kept step a stock layer gives its state, where Keras gives zeros.
      if (!cell || (mask && initial.length)) return null;
      const [output, ...states] = recur(tf, kernels, cell, x, initial, mask ?? undefined);
      if (layer.stateful) layer.resetStates(states);
      return layer.returnState ? [output, ...states] : output;
    });
  }

  // The stock wrapper would use the kernels too, but it takes longer to reverse their output.
  replace<Bidirectional>("Bidirectional", (layer, x, { initialState, mask }) => {
    const halves = [layer.forwardLayer, layer.backwardLayer];
    const [there, back] = halves.map(cellOf);
    if (!there || !back || initialState || mask || layer.mergeMode !== "concat") return null;
    if (there.goBackwards || there.returnState || there.stateful) return null;
    const aligned = { ...back, keepOrder: back.returnSequences };
    return tf.concat(
      [there, aligned].map((cell) => recur(tf, kernels, cell, x, [])[0]),
      -1,
    );
  });
}
