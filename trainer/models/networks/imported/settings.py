"""An imported model's settings, and the fit of its bands."""

from datetime import date, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from pydantic import Field, StrictInt, field_validator, model_validator

from pastcast.arrays import Array
from pastcast.clock import Clock
from pastcast.config.models import ModelSettings
from pastcast.errors import UserError, did_you_mean
from pastcast.forecasting.decoding import QUANTILES, STATISTICS
from pastcast.forecasting.feed import Feed
from pastcast.forecasting.forecaster import Forecaster
from pastcast.forecasting.models.window_network import WindowNetwork
from pastcast.formats.manifest import Network
from pastcast.trainer.features.dataset import Dataset
from pastcast.trainer.models.method import Context, Fit, Method, Stretch
from pastcast.trainer.models.networks.imported.description import described
from pastcast.trainer.models.networks.imported.scaler import Numbers
from pastcast.trainer.task.origins import at_random
from pastcast.trainer.task.task import Task

if TYPE_CHECKING:
    from pastcast.trainer.models.networks.imported.saved_model import SavedModel

BAND_ORIGINS = 2000


class Imported(ModelSettings, Method):
    inputs: Annotated[list[str], Field(min_length=1)] | None = None
    scaler: Literal["minmax", "standard", "none"] | Numbers = "minmax"
    trained_until: StrictInt | date | datetime

    @model_validator(mode="before")
    @classmethod
    def _says_when_it_was_trained(cls, table: Any) -> Any:
        if isinstance(table, dict) and "trained_until" not in table:
            raise ValueError("set trained_until to the time of the last row that it learnt from")
        return table

    @field_validator("inputs", mode="before")
    @classmethod
    def _one_or_several(cls, inputs: Any) -> Any:
        return [inputs] if isinstance(inputs, str) else inputs

    @field_validator("scaler", mode="before")
    @classmethod
    def _a_name_or_numbers(cls, scaler: Any) -> Any:
        if isinstance(scaler, str) and scaler not in ("minmax", "standard", "none"):
            raise ValueError(
                'give "minmax", "standard" or "none", or its numbers, as in '
                "{ min = [1.5], max = [9] }. pastcast loads no pickled scaler"
            )
        return Numbers.model_validate(scaler) if isinstance(scaler, dict) else scaler

    @property
    def file(self) -> Path:
        return Path(self.kind)

    @property
    def saved(self) -> "SavedModel":
        from pastcast.trainer.models.networks.imported.saved_model import SavedModel

        return SavedModel.of(self.file)

    def first_unseen(self, clock: Clock) -> int:
        """The first time after `trained_until`. A date includes its whole day."""
        until, setting = self.trained_until, "trained_until"
        if isinstance(until, datetime | int):
            return clock.parse(until, setting=setting) + 1
        clock.parse(until, setting=setting)
        return clock.parse(until + timedelta(days=1), setting=setting)

    def columns_read(self, columns: list[str], targets: list[str]) -> list[str]:
        """`inputs`, as the file spells them."""
        spelt = {name.casefold(): name for name in columns} | {name: name for name in columns}
        found = []
        for name in self.inputs or targets:
            if (column := spelt.get(name) or spelt.get(name.casefold())) is None:
                raise UserError(
                    f"{self.file.name} reads {name!r}, which is no numeric column of the data. "
                    f"{did_you_mean(name, columns)} A column that was computed for the model must "
                    "be saved in the file too."
                )
            found.append(column)
        return found

    def given_scales(self, inputs: list[str], targets: list[str]) -> dict[str, Array]:
        """The centre and the scale by column, unless they are to be fitted."""
        names = [*inputs, *(name for name in targets if name not in inputs)]
        if not isinstance(self.scaler, Numbers):
            return dict.fromkeys(names, np.array([0.0, 1.0])) if self.scaler == "none" else {}
        if len(self.scaler.pairs) != len(names):
            raise UserError(
                f"The scaler of {self.file.name} has numbers for {len(self.scaler.pairs)} columns. "
                f"Give one for each of {', '.join(names)}, in this order."
            )
        return dict(zip(names, self.scaler.pairs, strict=True))

    def needs_keras(self, task: Task) -> bool:
        return True

    def fit(self, dataset: Dataset, context: Context) -> Fit:
        """Only its bands are fitted. They lie evenly about its forecast, as far as it missed."""
        from pastcast.conversion.networks import summarise

        task, bare = dataset.task, self.without_bands(dataset)
        origins = at_random(task.origins["validation"], BAND_ORIGINS)
        outputs, framing, _ = bare.outputs(task.history, origins)
        misses = np.abs(framing.to_outputs(task.actuals.actual(origins)) - outputs[..., 0])
        weights = task.actuals.after(origins).lively_weights + 1e-12
        levels = np.array([0, *(2 * QUANTILES - 1)])
        sizes = np.quantile(misses, np.abs(levels), axis=0, weights=weights, method="inverted_cdf")
        forecaster = self._forecaster(dataset, np.moveaxis(sizes, 0, -1) * np.sign(levels))
        inputs = forecaster.description.inputs
        summary = Network(
            kind=self.file.name,
            mode="window",
            parameters=self.saved.model.count_params(),
            layers=summarise(self.saved.model),
            imported=True,
        )
        run = forecaster.model.networks["model"].predict
        return Fit(forecaster, summary, stretches=(Stretch(run, inputs.window, np.zeros(1, int)),))

    def without_bands(self, dataset: Dataset) -> Forecaster:
        plan = dataset.task.plan
        return self._forecaster(dataset, np.zeros((plan.horizon, len(plan.targets), STATISTICS)))

    def _forecaster(self, dataset: Dataset, offsets: Array) -> Forecaster:
        task, plain = dataset.task, described(self, dataset)
        origins = at_random(task.origins["validation"], BAND_ORIGINS)
        size = Feed(task.history, plain).framing(origins).to_outputs(task.actuals.actual(origins))
        # Calibration bounds outcomes, so unscaled ones are brought near 1. A power of two is exact.
        unit = float(2 ** np.ceil(np.log2(max(np.abs(size).mean(), 1))))
        network = self.saved.with_bands(
            window=plain.inputs.window, inputs=len(plain.inputs.past), unit=unit, offsets=offsets
        )
        return Forecaster(described(self, dataset, unit=unit), WindowNetwork(network, "window"))
