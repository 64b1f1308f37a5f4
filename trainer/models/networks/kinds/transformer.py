"""Causal attention over patches. Trained `every_step`, it gives an output for each patch."""

from typing import Any

from pydantic import PositiveInt

from pastcast.trainer.models.networks.fitting.regimes import Patches, Regime
from pastcast.trainer.models.networks.settings import NetworkSettings, Rate
from pastcast.trainer.models.networks.shape import Shape


class Transformer(NetworkSettings):
    patch: PositiveInt = 16
    width: PositiveInt = 32
    heads: PositiveInt = 2
    blocks: PositiveInt = 2
    dropout: Rate = 0.0

    @property
    def regime(self) -> type[Regime]:
        return Patches

    @property
    def rows_per_output(self) -> int:
        return self.patch

    def build(self, shape: Shape) -> Any:
        from pastcast.trainer.models.networks.kinds import blocks
        from pastcast.trainer.models.networks.kinds.blocks import layers

        window = shape.window or self.patch
        patch = min(self.patch, window)
        patches, spare = divmod(window, patch)
        rows = blocks.window_input(shape)
        x = layers.Cropping1D((spare, 0), name="whole_patches")(rows)
        x = layers.Reshape((patches, patch * shape.features), name="patches")(x)
        x = layers.Dense(self.width, name="embedding")(x)
        # A causal convolution tells attention the order of the patches.
        order = layers.Conv1D(self.width, 3, padding="causal", activation="relu", name="order")(x)
        x = layers.Add(name="ordered")([x, order])
        for block in range(1, self.blocks + 1):
            normal = layers.LayerNormalization(name=f"attention_norm_{block}")(x)
            attended = layers.MultiHeadAttention(
                self.heads, max(self.width // self.heads, 1), name=f"attention_{block}"
            )(normal, normal, use_causal_mask=True)
            x = layers.Add(name=f"attended_{block}")([x, attended])
            mixed = layers.LayerNormalization(name=f"mix_norm_{block}")(x)
            mixed = blocks.dense(2 * self.width, f"widen_{block}")(mixed)
            mixed = layers.Dropout(self.dropout, name=f"dropout_{block}")(mixed)
            mixed = layers.Dense(self.width, name=f"narrow_{block}")(mixed)
            x = layers.Add(name=f"mixed_{block}")([x, mixed])
        if not shape.every_step:
            x = blocks.last_row(x, "last_patch")
        return blocks.keras.Model(rows, blocks.head(shape, shape.outputs)(x))
