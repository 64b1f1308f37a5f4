"""The config file's tables. `docs/configuration.md` explains each setting."""

import re
from collections.abc import Callable
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveInt, StrictInt, field_validator

from pastcast.config.data import DataConfig
from pastcast.config.models import ModelConfig
from pastcast.config.rivals import RivalConfig
from pastcast.config.section import Section
from pastcast.config.site import SiteConfig
from pastcast.config.studies import BacktestConfig, SweepConfig

Moment = Annotated[StrictInt | datetime | date, Field(union_mode="left_to_right")]
Transform = Literal["log-return", "difference", "seasonal", "standard", "minmax"]
Volatility = Literal["changes", "range"]
Refit = Literal["never", "ahead", "always"]
LONGEST_HORIZON = 10_000


class SplitConfig(Section):
    train_start: Moment | None = None
    validation_start: Moment | None = None
    test_start: Moment | None = None
    test_end: Moment | None = None


class ForecastConfig(Section):
    window: Annotated[int, Field(ge=2)] | None = None
    horizon: Annotated[int, Field(ge=1, le=LONGEST_HORIZON)] = 1
    transform: Transform | None = None
    volatility: Volatility = "changes"
    season: Annotated[int, Field(ge=2)] | None = None
    features: Annotated[list[str], Field(min_length=1)] | None = None
    extra_features: list[str] = Field(default=[])
    holidays: str | None = None
    baselines: list[str] | None = None
    half_life: PositiveInt = 20


class TrainConfig(Section):
    epochs: PositiveInt = 20
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    stride: PositiveInt = 1
    label_swap: float = Field(default=0, ge=0, le=1)
    loss: Literal["mae", "mse"] = "mae"
    quantile_weight: NonNegativeFloat = 4.0
    select: Literal["loss", "mse", "pearson"] = "loss"
    refit: Refit | None = None


class Config(Section):
    title: str = ""
    data: DataConfig = DataConfig()
    split: SplitConfig = SplitConfig()
    forecast: ForecastConfig = ForecastConfig()
    models: dict[str, ModelConfig] = Field(default={})
    rivals: dict[str, RivalConfig] = Field(default={})
    train: TrainConfig = TrainConfig()
    site: SiteConfig = SiteConfig()
    backtest: BacktestConfig = BacktestConfig()
    sweep: SweepConfig = SweepConfig()

    @field_validator("models")
    @classmethod
    def _names_suit_folders(cls, models: dict[str, ModelConfig]) -> dict[str, ModelConfig]:
        for name in models:
            if not re.fullmatch(r"\w([\w .+()-]{0,62}[\w+)-])?", name):
                raise ValueError(
                    f"{name!r} becomes a folder's name: use letters, digits, spaces and _ . + -"
                )
        if len({name.casefold() for name in models}) < len(models):
            raise ValueError("two names differ only in letter case")
        return models

    def given(self, spell: Callable[[Path], str] = str) -> dict[str, Any]:
        """The settings that were given, with paths as text, so that TOML can hold them."""
        settings = self.model_dump(exclude_unset=True, exclude_none=True)
        rivals = settings.get("rivals", {}).values()
        for table in (settings.get("data", {}), settings.get("site", {}), *rivals):
            table |= {key: spell(x) for key, x in table.items() if isinstance(x, Path)}
        return settings

    def public(self) -> dict[str, Any]:
        """The same, with each local path cut to its file name."""
        settings = self.given(lambda path: path.name)
        settings.get("data", {}).pop("how_to_get", None)
        for model in settings.get("models", {}).values():
            model["kind"] = Path(model["kind"]).name
        return settings
