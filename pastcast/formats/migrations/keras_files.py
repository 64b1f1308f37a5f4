"""Format 2 of the run and format 1 of `live/` held each network only as a Keras file."""

import json
import shutil
from pathlib import Path

import numpy as np

from pastcast.conversion.graph import to_graph
from pastcast.conversion.networks import keras_model
from pastcast.errors import reading_stored
from pastcast.formats.files import TRAIN_AGAIN, load_arrays, save_arrays
from pastcast.formats.forecaster import ForecasterFolder
from pastcast.formats.lineup import Lineup
from pastcast.formats.manifest import Plan
from pastcast.formats.run import Run
from pastcast.formats.staging import read_ledger, staged


def migrate(path: Path) -> None:
    """path: `run.json` or `live.json`."""
    with reading_stored(path, fix=TRAIN_AGAIN):
        stored = json.loads(path.read_bytes())
        lineup = Lineup.of(
            stored["headline"], stored.pop("fallback", None), Plan(**stored["plan"]).timing
        )
    stored |= {"format": stored["format"] + 1, "lineup": lineup.model_dump()}
    if path.name == "run.json":
        stored["inputs_since"] = _inputs_since(Run(path.parent))
    with staged(path.parent) as fresh:
        for name in read_ledger(path.parent, fix=TRAIN_AGAIN):
            if (file := path.parent / name).is_file():
                (folder := (fresh / name).parent).mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, fresh / name)
                if file.suffix == ".keras":
                    ForecasterFolder(folder).write_graph(to_graph(keras_model(file)), file.stem)
                if file.name == "conformity.npz":  # it had no widths, so all count alike
                    arrays = load_arrays(file, fix=TRAIN_AGAIN)
                    save_arrays(fresh / name, arrays | {"widths": np.ones_like(arrays["scores"])})
        (fresh / path.name).write_bytes(json.dumps(stored, indent=1).encode())


def _inputs_since(run: Run) -> int | None:
    """A run that began in format 1 kept a window of features, which look further back."""
    manifest, history = run.manifest, run.history()
    if len(history.began):
        return None
    if manifest.clock.kind != "continuous" or manifest.clock.months:
        return manifest.periods.train_start
    reach = [run.tested(name).record.description.lookback().rows for name in run.saved]
    first = history.time[run.test_origins().origins].min()
    return int(first - max([*reach, *manifest.plan.seasons]) * manifest.clock.step)
