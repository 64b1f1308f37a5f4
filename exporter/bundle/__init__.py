"""From a run to a bundle: forecasters that a browser runs, and the rows that they replay."""

import shutil
from pathlib import Path

from pastcast.exporter.browser_code import ASSETS, PLAYGROUND, require_built
from pastcast.exporter.bundle.downloads import write_downloads
from pastcast.exporter.bundle.folder import FORMAT, ONNX_NAME, Bundle, Contents
from pastcast.exporter.bundle.holdings import holdings_of
from pastcast.exporter.bundle.outcomes import summarise_outcomes
from pastcast.exporter.bundle.package import packaged_candidates, write_package
from pastcast.exporter.bundle.replay import ReplayWriter
from pastcast.forecasting.forecaster import Forecasters
from pastcast.forecasting.onnx.model import build_model, exposed_layers
from pastcast.formats.run import Run
from pastcast.formats.staging import staged


def export_bundle(out: Path, *, onnx: bool = False, model: str | None = None) -> Path:
    """Writes `out/bundle` from `out/run`, and returns its path. `model` is packaged."""
    run = Run.open(out)
    manifest, packaged = run.manifest, packaged_candidates(run, model)
    require_built()
    public_site = {key: value for key, value in manifest.site.items() if key != "templates"}
    with staged(out / "bundle") as folder:
        bundle, replay = Bundle(folder), ReplayWriter.of(run)
        write_package(bundle.forecaster, run, packaged)
        if onnx:
            _write_onnx(bundle, replay.excerpt.forecasters)
        if manifest.site.get("playground", True):
            shutil.copytree(ASSETS / PLAYGROUND, folder / PLAYGROUND)
        bundle.write_contents(
            Contents(
                format=FORMAT,
                run_id=manifest.run_id,
                manifest=manifest.model_copy(
                    update={"site": public_site, "audit": manifest.audit.public()}
                ),
                replay=replay.write(bundle),
                holdings=holdings_of(run, replay.excerpt),
                outcomes=summarise_outcomes(run),
                downloads=write_downloads(run, bundle, packaged=packaged.lineup.models[0]),
            )
        )
    return out / "bundle"


def _write_onnx(bundle: Bundle, forecasters: Forecasters) -> None:
    """What Python runs itself. A network with a memory takes and returns its state."""
    for name, forecaster in forecasters.items():
        for part, network in forecaster.model.networks.items():
            folder = bundle.model_folder(name) / ("" if part == "model" else part)
            exposed = exposed_layers(network.graph, explicit_state=bool(forecaster.model.state_key))
            folder.mkdir(parents=True, exist_ok=True)
            (folder / ONNX_NAME).write_bytes(build_model(network.graph, exposed))
