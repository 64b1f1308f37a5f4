"""One forecast in Chromium, on one thread: pastcast, stock TF.js and onnxruntime-web."""

import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

import keras
import numpy as np
from keras import layers
from playwright.sync_api import Browser

from pastcast.exporter.conversion.browser import chromium
from pastcast.exporter.conversion.convert import ASSETS
from pastcast.exporter.conversion.onnx_writer import write_onnx
from pastcast.exporter.conversion.tfjs import write_tfjs
from pastcast.serving import serving

WEB = Path(__file__).parent / "runtime_web"
ONNX_FILES = ("ort.wasm.min.mjs", "ort-wasm-simd-threaded.mjs", "ort-wasm-simd-threaded.wasm")
CONTENDERS = ("pastcast", "stock", "onnx")
WARM_UP_MS, ROUNDS, ROUND_MS = 1000, 31, 300
PREPARE = """async (settings) => {
    window.contender = await (await import("./contenders.js")).prepare(...settings);
    return contender.first;
}"""


def networks() -> dict[str, keras.Model]:
    keras.utils.set_random_seed(0)
    stacked = [
        keras.Input((1440, 24)),
        layers.LSTM(128, return_sequences=True),
        layers.LSTM(64, return_sequences=True),
        layers.LSTM(32),
        layers.Dense(8),
    ]
    convolutional = [
        keras.Input((60, 16)),
        layers.Conv1D(64, 3, padding="same", activation="relu"),
        layers.Conv1D(128, 3, padding="same", activation="relu"),
        layers.Bidirectional(layers.LSTM(100, return_sequences=True)),
        layers.Bidirectional(layers.LSTM(50)),
        layers.Dense(50, activation="relu"),
        layers.Dense(8),
    ]
    return {
        "Stacked LSTM, window 1,440": keras.Sequential(stacked),
        "CNN-Bi-LSTM, window 60": keras.Sequential(convolutional),
    }


def install_runtimes(folder: Path) -> None:
    if not (WEB / "node_modules").exists():
        command = [shutil.which("npm") or "npm", "ci", "--silent", "--ignore-scripts"]
        subprocess.run(command, cwd=WEB, check=True)
    shutil.copytree(ASSETS / "example", folder, dirs_exist_ok=True)
    shutil.copy(WEB / "contenders.js", folder)
    for name in ONNX_FILES:
        shutil.copy(WEB / "node_modules/onnxruntime-web/dist" / name, folder)


def measure(browser: Browser, url: str, name: str, model: keras.Model) -> dict[str, float]:
    """Median milliseconds. The contenders take turns, so that noise falls on them alike."""
    window = np.random.default_rng(0).normal(size=(1, *model.input_shape[1:])).astype("float32")
    expected = model.predict_on_batch(window).ravel()
    with browser.new_context() as context:
        pages = {contender: context.new_page() for contender in CONTENDERS}
        for contender, page in pages.items():
            page.goto(url)
            settings = [contender, name, list(window.shape), window.ravel().tolist()]
            np.testing.assert_allclose(page.evaluate(PREPARE, settings), expected, atol=1e-4)
            page.evaluate("ms => contender.time(ms)", WARM_UP_MS)
        rounds = [
            [page.evaluate("ms => contender.time(ms)", ROUND_MS) for page in pages.values()]
            for _ in range(ROUNDS)
        ]
    return dict(zip(CONTENDERS, map(statistics.median, zip(*rounds, strict=True)), strict=True))


def main() -> None:
    print("| Network | pastcast, ms | Stock TF.js, ms | Ratio | onnxruntime-web, ms | Ratio |")
    print("|---|--:|--:|--:|--:|--:|")
    with (
        tempfile.TemporaryDirectory() as scratch,
        serving(Path(scratch)) as url,
        chromium() as browser,
    ):
        install_runtimes(Path(scratch))
        for number, (title, model) in enumerate(networks().items()):
            folder = Path(scratch, str(number))
            write_tfjs(model, folder)
            write_onnx(model, folder / "model.onnx")
            ours, stock, onnx = measure(browser, url, folder.name, model).values()
            print(
                f"| {title} | {ours:.2f} | {stock:,.0f} | {stock / ours:.0f} "
                f"| {onnx:.2f} | {onnx / ours:.2f} |"
            )


if __name__ == "__main__":
    main()
