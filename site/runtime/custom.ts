/** The layers that stock TensorFlow.js cannot express. pastcast/conversion writes their settings. */

import type { serialization, Tensor } from "@tensorflow/tfjs-core";
import { type AttentionConfig, attend } from "./attention";
import { stateLength } from "./cell";
import { floats, joined, listed, type Shape, sample, type Tf } from "./host";
import type { Kernels } from "./kernels";
import { cellOf, type RecurrentConfig, recur } from "./recurrence";

const OPERATIONS = { exp: Math.exp, reciprocal: (x: number) => 1 / x };

export function addCustomLayers(tf: Tf, kernels: Kernels): void {
  abstract class Custom<Config extends object> extends tf.layers.Layer {
    constructor(readonly settings: Config) {
      super(settings);
    }

    getConfig(): serialization.ConfigDict {
      return { ...this.settings, ...super.getConfig() };
    }
  }

  /** Inputs: the sequence, then any initial states, then the mask if it is `masked`. */
  class Recurrent extends Custom<RecurrentConfig> {
    static className = "PastcastRecurrent";
    private carried: Tensor[] = [];

    build(shapes: Shape | Shape[]): void {
      const { cell, units, resetAfter, stateful } = this.settings;
      const width = units * { LSTM: 4, GRU: 3, SimpleRNN: 1 }[cell];
      const zeros = tf.initializers.zeros();
      this.addWeight("kernel", [firstShape(shapes)[2], width], "float32", zeros);
      this.addWeight("recurrent_kernel", [units, width], "float32", zeros);
      this.addWeight("bias", resetAfter ? [2, width] : [width], "float32", zeros);
      this._stateful = stateful;
      this.built = true;
    }

    computeOutputShape(shapes: Shape | Shape[]): Shape | Shape[] {
      const [batch, steps] = firstShape(shapes);
      const { units, returnSequences, returnState } = this.settings;
      const output = returnSequences ? [batch, steps, units] : [batch, units];
      const states = Array(stateLength(this.settings) / units).fill([batch, units]);
      return returnState ? [output, ...states] : output;
    }

    resetStates(): void {
      tf.dispose(this.carried);
      this.carried = [];
    }

    call(inputs: Tensor | Tensor[]): Tensor | Tensor[] {
      const cell = cellOf(this);
      if (!cell) throw new Error(`${this.name} has an activation that is not supported.`);
      const [x, ...given] = listed(inputs);
      const mask = cell.masked ? given.pop() : undefined;
      const initial = cell.stateful ? this.carried : given;
      const [output, ...states] = recur(tf, kernels, cell, x, initial, mask);
      if (cell.returnState) return [output, ...states];
      this.resetStates();
      if (cell.stateful) this.carried = states.map(tf.keep);
      else tf.dispose(states);
      return output;
    }
  }

  /** Inputs: query, key and value, and optionally flags of [batch, queries or 1, keys or 1]. */
  class Attention extends Custom<AttentionConfig> {
    static className = "PastcastAttention";

    computeOutputShape([query, , value]: Shape[]): Shape {
      return [query[0], query[1], value[2]];
    }

    call(inputs: Tensor[]): Tensor {
      const [query, , value, flags] = inputs;
      const samples = Array.from({ length: query.shape[0] }, (_, index) => {
        const [q, k, v] = inputs.map((x) => ({ values: sample(x, index), steps: x.shape[1] ?? 0 }));
        if (!flags) return attend(this.settings, q, k, v, () => true);
        const [, rows, columns] = flags.shape;
        const visible = sample(flags, index);
        const allowed = (i: number, j: number) =>
          visible[(i % rows) * columns + (j % columns)] !== 0;
        return attend(this.settings, q, k, v, allowed);
      });
      return tf.tensor(joined(samples), [...query.shape.slice(0, 2), ...value.shape.slice(2)]);
    }
  }

  /** 1 for each row in which some entry is not `maskValue`, and otherwise 0. */
  class Mask extends Custom<{ maskValue: number }> {
    static className = "PastcastMask";

    computeOutputShape(shape: Shape): Shape {
      return [...shape.slice(0, -1), 1];
    }

    call(inputs: Tensor | Tensor[]): Tensor {
      const [x] = listed(inputs);
      const width = x.shape[x.rank - 1];
      const blank = Math.fround(this.settings.maskValue);
      const flags = new Float32Array(x.size / width);
      floats(x).forEach((entry, index) => {
        if (entry !== blank) flags[Math.floor(index / width)] = 1;
      });
      return tf.tensor(flags, [...x.shape.slice(0, -1), 1]);
    }
  }

  class Elementwise extends Custom<{ operation: keyof typeof OPERATIONS }> {
    static className = "PastcastElementwise";

    call(inputs: Tensor | Tensor[]): Tensor {
      const [x] = listed(inputs);
      return tf.tensor(floats(x).map(OPERATIONS[this.settings.operation]), x.shape);
    }
  }

  tf.serialization.registerClass(Recurrent);
  tf.serialization.registerClass(Attention);
  tf.serialization.registerClass(Mask);
  tf.serialization.registerClass(Elementwise);
}

function firstShape(shapes: Shape | Shape[]): Shape {
  return Array.isArray(shapes[0]) ? shapes[0] : (shapes as Shape);
}
