"""Stacks of LSTMs or GRUs."""

from typing import Any, ClassVar, Self

from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from pastcast.trainer.models.networks.fitting.regimes import Chunks, Lanes, Regime
from pastcast.trainer.models.networks.settings import NetworkSettings, Rate, Sizes
from pastcast.trainer.models.networks.shape import Shape


class RecurrentStack(NetworkSettings):
    layer: ClassVar[str]
    layer_options: ClassVar[dict[str, Any]] = {}
    units: Sizes
    dropout: Rate | list[Rate]
    l2: NonNegativeFloat = 0.0

    @model_validator(mode="after")
    def _a_rate_per_layer(self) -> Self:
        if "dropout" in self.model_fields_set and len(self.rates) != len(self.units):
            raise ValueError("give one dropout rate, or one for each entry of units")
        return self

    @property
    def rates(self) -> list[float]:
        if not isinstance(self.dropout, list):
            return [self.dropout] * len(self.units)
        if "dropout" in self.model_fields_set:
            return self.dropout
        return [self.dropout[0]] * (len(self.units) - 1) + self.dropout[-1:]

    def build(self, shape: Shape) -> Any:
        from pastcast.trainer.models.networks.kinds.blocks import head, keras, l2, window_input

        rows = x = window_input(shape)
        for depth, (units, rate) in enumerate(zip(self.units, self.rates, strict=True), 1):
            x = getattr(keras.layers, self.layer)(
                units,
                return_sequences=shape.every_step or depth < len(self.units),
                stateful=shape.lanes is not None,
                kernel_regularizer=l2(self.l2),
                recurrent_regularizer=l2(self.l2),
                name=f"{self.layer.lower()}_{depth}",
                **self.layer_options,
            )(x)
            # A layer of its own: dropout inside the cell would leave the cuDNN path.
            x = keras.layers.Dropout(rate, name=f"dropout_{depth}")(x)
        return keras.Model(rows, head(shape, shape.outputs)(x))


class StackedLstm(RecurrentStack):
    layer: ClassVar[str] = "LSTM"
    # A stack that starts by remembering less learns sooner what the latest rows say.
    layer_options: ClassVar[dict[str, Any]] = {"unit_forget_bias": False}
    units: Sizes = Field(default=[128, 64, 32])
    dropout: Rate | list[Rate] = Field(default=[0.2, 0.2, 0.1])
    patience: PositiveInt = 4
    linear_path: bool = True

    @property
    def regime(self) -> type[Regime]:
        return Chunks

    def build(self, shape: Shape) -> Any:
        from pastcast.trainer.models.networks.kinds.blocks import with_linear_path

        model = super().build(shape)
        return with_linear_path(model, shape) if self.linear_path else model


class StatefulGru(RecurrentStack):
    layer: ClassVar[str] = "GRU"
    units: Sizes = Field(default=[32])
    dropout: Rate | list[Rate] = 0.1
    chunk: PositiveInt = 32

    @property
    def regime(self) -> type[Regime]:
        return Lanes
