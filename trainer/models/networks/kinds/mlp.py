"""One residual network for all targets, on each one's own window and the origin's inputs."""

from typing import Any

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from pastcast.errors import UserError
from pastcast.forecasting.decoding import STATISTICS
from pastcast.trainer.models.networks.settings import NetworkSettings, Rate, Sizes
from pastcast.trainer.models.networks.shape import Shape


class Mlp(NetworkSettings):
    learning_rate: PositiveFloat = 1e-3
    units: Sizes = Field(default=[256, 256])
    context: PositiveInt = 64
    normalise: bool = False
    input_dropout: Rate = 0.0
    dropout: Rate = 0.1
    l2: NonNegativeFloat = 0.0

    def build(self, shape: Shape) -> Any:
        from pastcast.trainer.models.networks.kinds import blocks
        from pastcast.trainer.models.networks.kinds.blocks import layers

        if shape.features < shape.targets:
            raise UserError(
                "An mlp needs as many inputs as targets. Add features, or change the kind."
            )
        if self.normalise and not shape.starts_with_targets:
            raise UserError(
                "normalise is for forecasts of a level from the feature target. Remove it."
            )

        def window_mean(x: Any, name: str) -> Any:
            return layers.GlobalAveragePooling1D("channels_first", keepdims=True, name=name)(x)

        rows = blocks.window_input(shape)
        x = layers.Permute((2, 1), name="by_input")(rows)
        x = layers.Cropping1D((0, shape.features - shape.targets), name="own_windows")(x)
        level = window_mean(x, "level")
        if shape.starts_with_targets:
            x = layers.Subtract(name="centred")([x, level])
        if self.normalise:
            # For normal values, 2.5 times the mean of the positive part is the standard deviation.
            swing = layers.Rescaling(2.5, name="swing")(window_mean(layers.ReLU()(x), "mean_above"))
            x = layers.LayerNormalization(center=False, scale=False, name="normalised")(x)
        x = layers.Dropout(self.input_dropout, name="input_dropout")(x)
        x = self._with_context(x, rows, shape)
        width = self.units[0]
        x = layers.Dense(width, kernel_regularizer=blocks.l2(self.l2), name="embedding")(x)
        for block, units in enumerate(self.units, 1):
            mixed = blocks.dense(units, f"widen_{block}", penalty=self.l2)(x)
            mixed = layers.Dropout(self.dropout, name=f"dropout_{block}")(mixed)
            mixed = layers.Dense(width, name=f"narrow_{block}")(mixed)
            x = layers.Add(name=f"mixed_{block}")([x, mixed])
        x = blocks.head(shape, shape.horizon * STATISTICS)(x)
        if self.normalise:
            x = layers.Multiply(name="resized")([x, swing])
        if shape.starts_with_targets:
            x = layers.Add(name="restored")([x, level])
        x = layers.Reshape((shape.targets, shape.horizon, STATISTICS), name="by_target")(x)
        return blocks.keras.Model(rows, layers.Permute((2, 1, 3), name="by_step")(x))

    def _with_context(self, x: Any, rows: Any, shape: Shape) -> Any:
        """Each target reads the origin's inputs in its own way, and so has its own daily shape."""
        from pastcast.trainer.models.networks.kinds.blocks import dense, last_row, layers

        origin = last_row(rows, "origin")
        if self.normalise:  # the targets' levels would come back in here
            if shape.features == shape.targets:
                return x
            origin = layers.Reshape((shape.features, 1), name="origin_inputs")(origin)
            origin = layers.Cropping1D((shape.targets, 0), name="without_targets")(origin)
            origin = layers.Flatten(name="other_inputs")(origin)
        context = dense(shape.targets * self.context, "context")(origin)
        context = layers.Reshape((shape.targets, self.context), name="context_for_each")(context)
        return layers.Concatenate(name="joined")([x, context])
