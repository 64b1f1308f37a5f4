"""Convolutions, bidirectional LSTMs and a dense layer."""

from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from pastcast.trainer.models.networks.settings import NetworkSettings, Sizes
from pastcast.trainer.models.networks.shape import Shape


class CnnBilstm(NetworkSettings):
    optimizer: Literal["adam", "adamw"] = "adam"
    learning_rate: PositiveFloat = 1e-3
    patience: PositiveInt = 3
    filters: Sizes = Field(default=[64, 128])
    kernel_size: PositiveInt = 3
    units: Sizes = Field(default=[100, 50])
    dense: PositiveInt = 50
    l2_conv: NonNegativeFloat = 1e-5
    l2_recurrent: NonNegativeFloat = 1e-4
    l2_dense: NonNegativeFloat = 5e-5
    linear_path: bool = True

    def build(self, shape: Shape) -> Any:
        from pastcast.trainer.models.networks.kinds import blocks
        from pastcast.trainer.models.networks.kinds.blocks import l2, layers

        rows = x = blocks.window_input(shape)
        for depth, filters in enumerate(self.filters, 1):
            x = layers.Conv1D(
                filters,
                self.kernel_size,
                padding="same",
                activation="relu",
                kernel_regularizer=l2(self.l2_conv),
                name=f"conv_{depth}",
            )(x)
        for depth, units in enumerate(self.units, 1):
            lstm = layers.LSTM(
                units,
                return_sequences=depth < len(self.units),
                kernel_regularizer=l2(self.l2_recurrent),
                recurrent_regularizer=l2(self.l2_recurrent),
                name=f"lstm_{depth}",
            )
            x = layers.Bidirectional(lstm, name=f"bilstm_{depth}")(x)
        x = blocks.dense(self.dense, "dense", penalty=self.l2_dense)(x)
        model = blocks.keras.Model(rows, blocks.head(shape, shape.outputs)(x))
        return blocks.with_linear_path(model, shape) if self.linear_path else model
