"""From a run to a bundle: forecasters that a browser runs, and the rows that they replay."""

from pathlib import Path

from pastcast.exporter.browser_code import require_built
from pastcast.exporter.bundle.downloads import write_downloads
from pastcast.exporter.bundle.folder import FORMAT, ONNX_NAME, Bundle, Contents
from pastcast.exporter.bundle.forecasters import Networks
from pastcast.exporter.bundle.holdings import holdings_of
from pastcast.exporter.bundle.outcomes import summarise_outcomes
from pastcast.exporter.bundle.package import Package
from pastcast.exporter.bundle.playground import Pretrained, write_playground
from pastcast.exporter.bundle.replay import ReplayWriter
from pastcast.formats.run import Run
from pastcast.formats.staging import staged


def export_bundle(
    out: Path,
    *,
    onnx: bool = False,
    model: str | None = None,
    pretrained: Pretrained | None = None,
) -> Path:
    """Writes `out/bundle` from `out/run`, and returns its path. `model` is packaged.

    The trainer supplies `pretrained`, for the playground.
    """
    run = Run.open(out)
    manifest, package = run.manifest, Package.of(run, model)
    require_built()
    public_site = {key: value for key, value in manifest.site.items() if key != "templates"}
    with staged(out / "bundle") as folder:
        bundle, networks, replay = Bundle(folder), Networks(folder), ReplayWriter.of(run)
        _write_models(run, networks, onnx=onnx)
        package.write(bundle.forecaster, networks)
        if pretrained and manifest.site.get("playground", True):
            write_playground(folder, pretrained)
        bundle.write_contents(
            Contents(
                format=FORMAT,
                run_id=manifest.run_id,
                manifest=manifest.model_copy(
                    update={"site": public_site, "audit": manifest.audit.public()}
                ),
                replay=replay.write(bundle, networks),
                holdings=holdings_of(run, [replay.excerpt]),
                outcomes=summarise_outcomes(run),
                downloads=write_downloads(run, bundle, packaged=package.candidates[0][0]),
            )
        )
    return out / "bundle"


def _write_models(run: Run, networks: Networks, *, onnx: bool) -> None:
    for name, network in run.manifest.networks.items():
        paths = networks.write(run.tested(name), under=f"models/{name}")
        for part, path in paths.items() if onnx else ():
            from pastcast.exporter.conversion.onnx_writer import write_onnx

            write_onnx(
                run.tested(name).keras_model(part),
                (networks.bundle / path).with_name(ONNX_NAME),
                explicit_state=network.mode == "stateful",
            )
