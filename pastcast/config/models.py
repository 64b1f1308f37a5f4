"""The `[models.NAME]` tables: a class of settings for each kind of network."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Discriminator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    Tag,
    model_validator,
)

from pastcast.config.section import Section

Rate = Annotated[float, Field(ge=0, lt=1)]
Sizes = Annotated[list[PositiveInt], Field(min_length=1)]


class NetworkConfig(Section):
    """How any kind is fitted."""

    kind: str
    optimizer: Literal["adam", "adamw"] = "adamw"
    learning_rate: PositiveFloat = 2e-3
    weight_decay: NonNegativeFloat = 1e-4
    clip_norm: PositiveFloat = 1.0
    patience: PositiveInt = 7
    plateau: PositiveInt = 2
    averaging: Rate = 0.99
    batch_size: PositiveInt | None = None
    batches: PositiveInt | None = None
    chunk: PositiveInt = 128
    burn_in: NonNegativeInt = 16


class RecurrentConfig(NetworkConfig):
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


class StackedLstmConfig(RecurrentConfig):
    units: Sizes = Field(default=[128, 64, 32])
    dropout: Rate | list[Rate] = Field(default=[0.2, 0.2, 0.1])


class StatefulGruConfig(RecurrentConfig):
    units: Sizes = Field(default=[32])
    dropout: Rate | list[Rate] = 0.1
    chunk: PositiveInt = 32


class CnnBilstmConfig(NetworkConfig):
    optimizer: Literal["adam", "adamw"] = "adam"
    learning_rate: PositiveFloat = 1e-3
    patience: PositiveInt = 15
    filters: Sizes = Field(default=[64, 128])
    kernel_size: PositiveInt = 3
    units: Sizes = Field(default=[100, 50])
    dense: PositiveInt = 50
    l2_conv: NonNegativeFloat = 1e-5
    l2_recurrent: NonNegativeFloat = 1e-4
    l2_dense: NonNegativeFloat = 5e-5


class TransformerConfig(NetworkConfig):
    patch: PositiveInt = 16
    width: PositiveInt = 32
    heads: PositiveInt = 2
    blocks: PositiveInt = 2
    dropout: Rate = 0.0


class MlpConfig(NetworkConfig):
    learning_rate: PositiveFloat = 1e-3
    units: Sizes = Field(default=[256, 256])
    context: PositiveInt = 64
    normalise: bool = False
    input_dropout: Rate = 0.0
    dropout: Rate = 0.1
    l2: NonNegativeFloat = 0.0


class CustomConfig(NetworkConfig):
    causal: bool = False

    @property
    def file(self) -> Path:
        return Path(self.kind.rpartition(":")[0])

    @property
    def function(self) -> str:
        return self.kind.rpartition(":")[2]


KIND_SETTINGS: dict[str, type[NetworkConfig]] = {
    "stacked-lstm": StackedLstmConfig,
    "cnn-bilstm": CnnBilstmConfig,
    "stateful-gru": StatefulGruConfig,
    "transformer": TransformerConfig,
    "mlp": MlpConfig,
    "custom": CustomConfig,
}


def kind_of(settings: Any) -> str | None:
    """The key into the tables of kinds: `file.py:function` is `custom`."""
    kind = settings.get("kind") if isinstance(settings, dict) else getattr(settings, "kind", None)
    if not isinstance(kind, str) or kind == "custom":
        return None
    return "custom" if ".py:" in kind else kind


ModelConfig = Annotated[
    Annotated[StackedLstmConfig, Tag("stacked-lstm")]
    | Annotated[CnnBilstmConfig, Tag("cnn-bilstm")]
    | Annotated[StatefulGruConfig, Tag("stateful-gru")]
    | Annotated[TransformerConfig, Tag("transformer")]
    | Annotated[MlpConfig, Tag("mlp")]
    | Annotated[CustomConfig, Tag("custom")],
    Discriminator(kind_of),
]
