"""Training, exporting, building the site, and using a finished run."""

import gc
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pastcast.api.runs import open_live, open_manifest, open_run, record_summary
from pastcast.config import Data, Settings, load_source
from pastcast.errors import AlertError, UserError
from pastcast.formats.staging import check_replaceable, check_whole, locked
from pastcast.memory import release_memory

if TYPE_CHECKING:
    from pastcast.api.notebook import NotebookView
    from pastcast.trainer.task.orders.pieces import Wish

RESTORE_BUNDLE = (
    "If git changed its line ends, commit a .gitattributes with the line `* -text` beside it, and "
    "check it out again. Or else restore it from git, or build again."
)


def train(
    source: "Data | None" = None,
    *,
    data: "Data | None" = None,
    out: str | Path | None = None,
    settings: Settings = (),
) -> Path:
    """Fits and scores every model, and returns the output folder, which then holds `run/`.

    `source` is a TOML file, a data file or folder, a DataFrame, or a recipe. `settings` are
    `KEY=VALUE` strings or a dict.
    """
    from pastcast.trainer.workflows.train import Prepared, write_run

    loaded = load_source(source, data=data, settings=settings)
    folder = Path(out) if out else Path("out", loaded.name)
    with locked(folder):
        check_replaceable(folder / "run", writes=["run.json"])
        prepared = Prepared.of(loaded)
        prepared.introduce()
        write_run(prepared, folder)
        if prepared.holdout.history.is_large:
            del prepared
            gc.collect()  # or cycles, TensorFlow's among them, keep the rows through the export
            release_memory()
    return folder


def export(out: str | Path, *, onnx: bool = False, model: str | None = None) -> Path:
    """Turns `out/run` into TF.js models and replay data, and returns `out/bundle`.

    Its JavaScript module, `forecaster/`, holds `model`, by default the headline.
    """
    from pastcast.api.playground import write_playground
    from pastcast.exporter.browser_code import ASSETS, PLAYGROUND
    from pastcast.exporter.bundle import export_bundle

    with locked(Path(out)):
        open_run(out)
        if not (ASSETS / PLAYGROUND).is_dir():  # in a checkout that npm built without make
            write_playground()
        bundle = export_bundle(Path(out), onnx=onnx, model=model)
        _export_ahead(Path(out))
        return bundle


def site(out: str | Path) -> Path:
    """Turns `out/bundle` into a static site, and returns `out/site`."""
    from pastcast.exporter.bundle.folder import Bundle
    from pastcast.exporter.site import build_site
    from pastcast.formats.migrations import migrate

    with locked(Path(out)):
        migrate(Path(out))
        if Bundle.open(Path(out)).is_outdated and (Path(out) / "run").is_dir():
            export(out, onnx=any(Path(out).glob("bundle/models/*/model.onnx")))
        _export_ahead(Path(out))
        return build_site(Path(out))


def build(
    source: "Data | None" = None,
    *,
    data: "Data | None" = None,
    out: str | Path | None = None,
    settings: Settings = (),
) -> Path:
    """`train`, `export` and `site` in turn. Returns the output folder."""
    from pastcast.formats.studies import check_studies

    name = load_source(source, data=data, settings=settings).name
    folder = Path(out) if out else Path("out", name)
    with locked(folder):
        check_replaceable(folder / "bundle", writes=["bundle.json"])
        check_replaceable(folder / "site", writes=["index.html"])
        check_replaceable(folder / "ahead", writes=["ahead.json"])
        check_studies(folder)
        train(source, data=data, out=folder, settings=settings)
        export(folder)
        site(folder)
    return folder


def report(out: str | Path) -> dict[str, Any]:
    """What `pastcast report --json` prints."""
    from pastcast.reporting.run import report_json

    manifest = open_manifest(out)
    return report_json(manifest) | {"record": record_summary(out, manifest).model_dump(mode="json")}


def update(
    out: str | Path,
    data: "Data | None" = None,
    *,
    rivals: "Mapping[str, Data] | None" = None,
    refit: bool = False,
    append: bool = False,
    revise: bool = False,
    fail_on_alert: bool = False,
) -> Path:
    """Scores the forecasts whose outcomes `data` brings, issues the next, and rebuilds the site.

    `data` is the whole newer file, or only its new rows. Where its orders could be either, `append`
    adds them to the stored ones and `revise` replaces those. `revise` also accepts a file that does
    not seem to belong. `rivals` are others' forecasts ahead, by name, for the record. With `refit`
    the model trains further first. With `fail_on_alert`, any alert in `report(out)["record"]`
    raises `AlertError` once all is done. Returns the output folder.
    """
    bring_in(Path(out), data, rivals or {}, refit=refit, append=append, revise=revise)
    if fail_on_alert and (alerts := record_summary(out, open_manifest(out)).alerts):
        raise AlertError(" ".join(alert.message for alert in alerts))
    return Path(out)


def bring_in(
    out: Path,
    data: "Data | None",
    rivals: "Mapping[str, Data]",
    *,
    refit: bool,
    append: bool,
    revise: bool,
) -> dict[str, int]:
    """The work of `update`. Gives the counts of what it added."""
    from pastcast.formats.live import keep_line_ends
    from pastcast.trainer.workflows.living.update import add_rivals, update

    if append and revise:
        raise UserError("A file either adds rows or replaces them: pass --append or --revise.")
    if data is None and (refit or not rivals):
        raise UserError("Pass the newer file with --data PATH.")
    if not all(name.strip() for name in rivals):
        raise UserError("A rival needs a name, as in --rival planner=forecast.csv.")
    files = {name.strip(): Path(x) if isinstance(x, str) else x for name, x in rivals.items()}
    with locked(out):
        check_replaceable(out / "site", writes=["index.html"])
        live = open_live(out)
        if not (out / "run").is_dir():  # so the bundle cannot be made again
            open_manifest(out)
            check_whole(out / "bundle", fix=RESTORE_BUNDLE)
        data = str(data) if isinstance(data, Path) else data
        wish: Wish = "add" if append else "replace" if revise else None
        if data is None:
            added = add_rivals(out, live, files)
        else:
            added = update(out, live, data, refit=refit, wish=wish, rivals=files)
        keep_line_ends(out)
        _refresh_site(out)
    return added


def show(out: str | Path, *, height: int = 480) -> "NotebookView":
    """In a notebook, displays the replay. The site is built first if it is missing or stale."""
    from pastcast.api.notebook import NotebookView

    return NotebookView.of(_refresh_site(Path(out)), height=height)


def _export_ahead(out: Path) -> None:
    """Does nothing where `out/ahead` shows the latest forecast and record already."""
    from pastcast.exporter.ahead import export_ahead

    export_ahead(out, lambda manifest: record_summary(out, manifest))


def _refresh_site(out: Path) -> Path:
    """Exports first, where there is a run that the bundle does not show."""
    from pastcast.exporter.bundle.folder import Bundle

    if (out / "run").is_dir():
        bundle, run_id = Bundle(out / "bundle"), open_run(out).manifest.run_id
        if not bundle.folder.is_dir() or bundle.is_outdated or bundle.contents.run_id != run_id:
            export(out)
    return site(out)
