"""From a run to a bundle: models that a browser loads, and the data that they replay."""

from pathlib import Path

from pastcast.exporter.bundle.chunks import write_replay
from pastcast.exporter.bundle.downloads import write_downloads
from pastcast.exporter.bundle.folder import FORMAT, ONNX_NAME, Bundle, Contents
from pastcast.exporter.bundle.outcomes import summarise_outcomes
from pastcast.formats.run import Run
from pastcast.staging import staged


def export_bundle(out: Path, *, onnx: bool = False) -> Path:
    """Writes `out/bundle` from `out/run`, and returns its path."""
    run = Run.open(out)
    manifest = run.manifest
    public_site = {key: value for key, value in manifest.site.items() if key != "templates"}
    with staged(out / "bundle") as folder:
        bundle = Bundle(folder)
        _write_models(run, bundle, onnx=onnx)
        bundle.write_contents(
            Contents(
                format=FORMAT,
                run_id=manifest.run_id,
                manifest=manifest.model_copy(
                    update={"site": public_site, "audit": manifest.audit.public()}
                ),
                replay=write_replay(run, bundle),
                outcomes=summarise_outcomes(run),
                downloads=write_downloads(run, bundle),
            )
        )
    return out / "bundle"


def _write_models(run: Run, bundle: Bundle, *, onnx: bool) -> None:
    # Imported here, so that a site is built without Keras.
    import keras

    from pastcast.exporter.conversion.tfjs import write_tfjs

    for name, network in run.manifest.networks.items():
        model = keras.saving.load_model(run.model_path(name), compile=False)
        folder = bundle.model_folder(name)
        folder.mkdir(parents=True)
        write_tfjs(model, folder)
        if onnx:
            from pastcast.exporter.conversion.onnx_writer import write_onnx

            write_onnx(model, folder / ONNX_NAME, explicit_state=network.mode == "stateful")
