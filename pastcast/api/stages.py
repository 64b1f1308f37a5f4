"""Training, exporting, building the site, and using a finished run."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pastcast.config import load_source
from pastcast.staging import check_replaceable, locked
from pastcast.terminal import log

if TYPE_CHECKING:
    import pandas as pd


def train(
    source: str | Path | None = None,
    *,
    data: str | Path | None = None,
    out: str | Path | None = None,
    settings: Sequence[str] = (),
) -> Path:
    """Fits and scores every model, and returns the output folder, which then holds `run/`.

    `source` is a TOML file, a data file or folder, or a recipe. `settings` are `KEY=VALUE`.
    """
    from pastcast.trainer.data.reading import read_table
    from pastcast.trainer.planning import choose_periods
    from pastcast.trainer.problem import prepare

    loaded = load_source(source, data=Path(data) if data else None, settings=settings)
    folder = Path(out) if out else Path("out", loaded.name)
    with locked(folder):
        check_replaceable(folder / "run", writes=["run.json"])
        table = read_table(loaded.config.data)
        problem = prepare(table, loaded.config, choose_periods(table, loaded.config.split))
        plan, counts = problem.plan, (f"{len(own):,}" for own in problem.origins.values())
        log(
            f"Forecasting {', '.join(plan.targets)} ({plan.transform}) {plan.horizon} ahead, from "
            f"{plan.window:,} rows of {len(problem.inputs.names)} inputs. "
            f"Training, validation and test origins: {' / '.join(counts)}."
        )
        # Keras takes seconds to start, so mistakes in the file or the config come first.
        from pastcast.exporter.conversion.tfjs import check_exportable
        from pastcast.trainer.training import write_run

        write_run(loaded, table, problem, folder, check_exportable=check_exportable)
    return folder


def export(out: str | Path, *, onnx: bool = False) -> Path:
    """Turns `out/run` into TF.js models and JSON data, and returns `out/bundle`."""
    from pastcast.exporter.bundle import export_bundle

    with locked(Path(out)):
        return export_bundle(Path(out), onnx=onnx)


def site(out: str | Path) -> Path:
    """Turns `out/bundle` into a static site, and returns `out/site`."""
    from pastcast.exporter.site import build_site

    with locked(Path(out)):
        return build_site(Path(out))


def build(
    source: str | Path | None = None,
    *,
    data: str | Path | None = None,
    out: str | Path | None = None,
    settings: Sequence[str] = (),
) -> Path:
    """`train`, `export` and `site` in turn. Returns the output folder."""
    from pastcast.formats.studies import check_studies

    name = load_source(source, data=Path(data) if data else None, settings=settings).name
    folder = Path(out) if out else Path("out", name)
    with locked(folder):
        check_replaceable(folder / "bundle", writes=["bundle.json"])
        check_replaceable(folder / "site", writes=["index.html"])
        check_studies(folder)
        train(source, data=data, out=folder, settings=settings)
        export(folder)
        site(folder)
    return folder


def report(out: str | Path) -> dict[str, Any]:
    """What `pastcast report --json` prints."""
    from pastcast.formats.run import Run
    from pastcast.reporting import report_json

    return report_json(Run.open(Path(out)).manifest)


def predict(out: str | Path, data: str | Path, *, model: str | None = None) -> "pd.DataFrame":
    """Forecasts past the end of each instrument in `data`, by default with the headline network."""
    from pastcast.formats.run import Run

    run = Run.open(Path(out))
    from pastcast.trainer.prediction import predict_ahead

    return predict_ahead(run, Path(data), model)
