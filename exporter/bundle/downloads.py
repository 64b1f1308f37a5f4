"""Writes the files that a visitor can take away: test predictions and models."""

import shutil
import zipfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from pastcast.decoding import QUANTILE_NAMES
from pastcast.exporter.bundle.folder import ONNX_NAME, Bundle, Download
from pastcast.formats.run import Run
from pastcast.spreadsheets import to_safe_csv

LARGEST_FILE = 20 * 2**20
MOST_CSV_ROWS = 40_000
PARQUET_ROWS = 300_000  # at most 60 bytes each, so under LARGEST_FILE


def write_downloads(run: Run, bundle: Bundle) -> list[Download]:
    bundle.downloads.mkdir()
    downloads = []
    for path, about in [*_predictions(run, bundle.downloads), *_models(run, bundle)]:
        size = path.stat().st_size
        if size < LARGEST_FILE:
            downloads.append(Download(file=path.name, about=about, size=size))
        else:  # a very large network; the site still serves its TF.js files one by one
            path.unlink()
    return downloads


def _predictions(run: Run, folder: Path) -> Iterator[tuple[Path, str]]:
    """One CSV file where that is small, or else Parquet files for each network."""
    manifest = run.manifest
    if sum(model.test.count for model in manifest.models.values()) <= MOST_CSV_ROWS:
        path = folder / "predictions.csv"
        text = to_safe_csv(pd.concat(map(run.predictions, manifest.models)))
        path.write_bytes(text.encode("utf-8-sig"))  # with the mark, Excel reads names as UTF-8
        yield path, "Every model's test forecasts"
        return
    forecasts = ["forecast", *QUANTILE_NAMES]
    rival_fits = manifest.models[manifest.point_baseline].test.count <= PARQUET_ROWS
    for name in [*manifest.networks, *([manifest.point_baseline] if rival_fits else [])]:
        table = run.predictions(name).astype(dict.fromkeys(forecasts, "float32"))
        starts = range(0, len(table), PARQUET_ROWS)
        for part, start in enumerate(starts, 1):
            several = len(starts) > 1
            path = folder / f"predictions-{name}{f'.{part}' if several else ''}.parquet"
            table[start : start + PARQUET_ROWS].to_parquet(
                path,
                index=False,
                compression="zstd",
                use_dictionary=[column for column in table if column not in forecasts],
                use_byte_stream_split=forecasts,
            )
            which = f", part {part} of {len(starts)}" if several else ""
            yield path, f"Test forecasts of {name}{which}"


def _models(run: Run, bundle: Bundle) -> Iterator[tuple[Path, str]]:
    for name in run.manifest.networks:
        folder = bundle.model_folder(name)
        if not folder.is_dir():  # a blend
            continue
        path = bundle.downloads / f"{name}-tfjs.zip"
        with zipfile.ZipFile(path, "w") as archive:
            for file in sorted(folder.rglob("*")):
                if file.is_file() and file.name != ONNX_NAME:
                    # With no date, so that the same run always gives the same site.
                    entry = zipfile.ZipInfo(file.relative_to(folder).as_posix())
                    archive.writestr(entry, file.read_bytes(), zipfile.ZIP_DEFLATED)
        yield path, f"{name} as a TensorFlow.js layers model"
        if (folder / ONNX_NAME).exists():
            path = bundle.downloads / f"{name}-model.onnx"
            shutil.copyfile(folder / ONNX_NAME, path)
            yield path, f"{name} as an ONNX model"
