"""The `[models.NAME]` tables. Each kind's settings are a class in the kind's own file."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny
from pydantic_core import PydanticCustomError

from pastcast.config.section import Section

# By name, since the trainer imports the config, and most configs need none of these.
KINDS = {
    "stacked-lstm": "networks.kinds.recurrent:StackedLstm",
    "cnn-bilstm": "networks.kinds.cnn_bilstm:CnnBilstm",
    "stateful-gru": "networks.kinds.recurrent:StatefulGru",
    "transformer": "networks.kinds.transformer:Transformer",
    "mlp": "networks.kinds.mlp:Mlp",
    "pretrained": "pretrained.settings:Pretrained",
    "blend": "blend:BlendSettings",
    "custom": "networks.kinds.custom:Custom",
    "imported": "networks.imported.settings:Imported",
}
# The kinds that a config names by a file, and how it does.
FILE_KINDS = {"custom": "file.py:function", "imported": "file.keras"}
DEFAULT_KINDS = {
    "lstm": "stacked-lstm",
    "mlp": "mlp",
    "pretrained": "pretrained",
    "blend": "blend",
}  # by a model's name


class ModelSettings(Section):
    kind: str

    @property
    def file(self) -> Path | None:
        """The user's own code or saved model, where the model has any."""
        return None


def kind_of(settings: Any) -> str | None:
    """The key into `KINDS`: see `FILE_KINDS`."""
    kind = settings.get("kind") if isinstance(settings, dict) else getattr(settings, "kind", None)
    if not isinstance(kind, str) or kind in FILE_KINDS:
        return None
    return file_kind(kind) or kind


def file_kind(text: str) -> str | None:
    """None unless the text names a model's file."""
    if text.lower().endswith((".keras", ".h5", ".hdf5")):
        return "imported"
    return "custom" if ".py:" in text else None


def settings_class(kind: str) -> type[ModelSettings]:
    found: type[ModelSettings] = resolve_name(f"pastcast.trainer.models.{KINDS[kind]}")
    return found


def settings_for(table: Any) -> ModelSettings:
    if (kind := kind_of(table) or "") not in KINDS:
        raise PydanticCustomError("unknown_kind", "{kind} is not a kind", {"kind": kind})
    return settings_class(kind).model_validate(table)


ModelConfig = Annotated[SerializeAsAny[ModelSettings], BeforeValidator(settings_for)]
