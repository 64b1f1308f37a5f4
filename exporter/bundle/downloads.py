"""Writes the files that a visitor can take away: the forecaster, test predictions and models."""

import math
import shutil
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pandas as pd

from pastcast.exporter.browser_code import ASSETS, LICENCES
from pastcast.exporter.bundle.folder import ONNX_NAME, Bundle, Download
from pastcast.forecasting.decoding import QUANTILE_NAMES
from pastcast.formats.manifest import NO_CHANGE
from pastcast.formats.run import Run
from pastcast.spreadsheets import to_safe_csv

LARGEST_FILE = 20 * 2**20
MOST_CSV_ROWS = 40_000  # with every column
MOST_VERDICT_ROWS = 120_000
PARQUET_ROWS = 300_000  # at most 60 bytes each, so under LARGEST_FILE
MOST_PARTS = 15  # of one model. Later forecasts stay in the run alone.
ROOM_FOR_PARTS = 24  # within which the models that the verdict is not about come too
KEYS = ["instrument", "target", "origin", "step", "time"]
_HOW_TO_LOAD = """import * as tf from "./tfjs.js"; // or the TensorFlow.js that you already have
import { loadModel } from "./pastcast.js"; // supplies the layers that TensorFlow.js lacks

export { tf };
export const model = await loadModel(tf, new URL("model.json", import.meta.url));
"""


def write_downloads(run: Run, bundle: Bundle, *, packaged: str) -> list[Download]:
    """`packaged` names the model in `bundle/forecaster`."""
    bundle.downloads.mkdir()
    module = bundle.downloads / "forecaster.zip"
    write_zip(module, {f"forecaster/{name}": x for name, x in _files(bundle.forecaster).items()})
    about_module = f"{packaged} as a JavaScript module, from raw rows to forecasts"
    downloads = []
    files = [(module, about_module), *_predictions(run, bundle.downloads), *_models(run, bundle)]
    for path, about in files:
        size = path.stat().st_size
        if size < LARGEST_FILE:
            downloads.append(Download(file=path.name, about=about, size=size))
        else:  # a very large network; the site still serves its TF.js files one by one
            path.unlink()
    return downloads


def _predictions(run: Run, folder: Path) -> Iterator[tuple[Path, str]]:
    """One CSV file where that is small. Otherwise Parquet, and CSV for the verdict's columns."""
    manifest, weights = run.manifest, _weights(run)
    headline, baseline = manifest.headline, manifest.point_baseline
    if sum(model.test.count for model in manifest.models.values()) <= MOST_CSV_ROWS:
        table = pd.concat(_weighted(run.predictions(name), weights) for name in manifest.models)
        yield _csv(folder / "predictions.csv", table), "Every model's test forecasts"
        return
    count = manifest.models[headline].test.count
    if count <= MOST_VERDICT_ROWS:
        table = run.predictions(headline).drop(columns=["model", "split", *QUANTILE_NAMES])
        table = _weighted(table, weights)
        # Skill counts each series in units of its own no-change error.
        for column, name in {"baseline": baseline, "no_change": NO_CHANGE}.items():
            other = run.predictions(name)[[*KEYS, "forecast"]].set_axis([*KEYS, column], axis=1)
            table = table.merge(other, how="left", on=KEYS)
        path = _csv(folder / "verdict.csv", table)
        yield path, f"Outcomes, with the point forecasts of {headline} and of {baseline}"
    names = [headline, baseline, NO_CHANGE, *manifest.models[headline].test.against]
    everyone = [*names, *manifest.networks, manifest.interval_baseline or baseline]
    parts = math.ceil(count / PARQUET_ROWS)
    has_room = parts == 1 or parts * len(set(everyone)) <= ROOM_FOR_PARTS
    for name in dict.fromkeys(everyone if has_room else names):
        yield from _parquet_parts(run, name, weights, folder)


def _parquet_parts(
    run: Run, name: str, weights: pd.DataFrame | None, folder: Path
) -> Iterator[tuple[Path, str]]:
    count, forecasts = run.manifest.models[name].test.count, ["forecast", *QUANTILE_NAMES]
    parts = math.ceil(count / PARQUET_ROWS)
    tables = islice(run.predictions_in_parts(name, rows=PARQUET_ROWS), MOST_PARTS)
    for part, table in enumerate(tables, 1):
        table = table.astype(dict.fromkeys(forecasts, "float32"))
        path = folder / f"predictions-{name}{f'.{part}' if parts > 1 else ''}.parquet"
        _weighted(table, weights).to_parquet(
            path,
            index=False,
            compression="zstd",
            use_dictionary=[column for column in [*table, "weight"] if column not in forecasts],
            use_byte_stream_split=forecasts,
        )
        which = f", part {part} of {parts}" if parts > 1 else ""
        is_last_given = part == MOST_PARTS < parts
        rest = ". The site has no room for the later ones" if is_last_given else ""
        yield path, f"Test forecasts of {name}{which}{rest}"


def _weights(run: Run) -> pd.DataFrame | None:
    """Each forecast's weight in the scores, where they differ."""
    weights = run.test_origins().weights
    weights = weights[weights != 0]
    if (weights == 1).all():
        return None
    return run.predictions(run.manifest.headline, columns=KEYS).assign(weight=weights)


def _weighted(table: pd.DataFrame, weights: pd.DataFrame | None) -> pd.DataFrame:
    return table if weights is None else table.merge(weights, how="left", on=KEYS)


def _csv(path: Path, table: pd.DataFrame) -> Path:
    # With the mark, Excel reads names as UTF-8.
    path.write_bytes(to_safe_csv(table).encode("utf-8-sig"))
    return path


def _models(run: Run, bundle: Bundle) -> Iterator[tuple[Path, str]]:
    assets = [ASSETS / name for name in ("example/pastcast.js", "download/tfjs.js", LICENCES)]
    runtime = {path.name: path.read_bytes() for path in assets} | {
        "index.js": _HOW_TO_LOAD.encode()
    }
    for name in run.manifest.networks:
        folder = bundle.model_folder(name)
        if not folder.is_dir():  # a blend
            continue
        path = bundle.downloads / f"{name}-tfjs.zip"
        write_zip(path, _files(folder) | runtime)
        yield path, f"The network of {name} alone, as a TensorFlow.js layers model"
        for model in sorted(folder.rglob(ONNX_NAME)):
            part = "model" if model.parent == folder else model.parent.name
            path = bundle.downloads / f"{name}-{part}.onnx"
            shutil.copyfile(model, path)
            what = "network" if part == "model" else "covariate head"
            yield path, f"The {what} of {name} alone, as an ONNX model"


def _files(folder: Path) -> dict[str, bytes]:
    paths = (
        path for path in sorted(folder.rglob("*")) if path.is_file() and path.name != ONNX_NAME
    )
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def write_zip(path: Path, files: dict[str, bytes]) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            # With no date, so that the same run always gives the same site.
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
