"""One forecast in Chromium, on one thread: pastcast, onnxruntime-web and stock TF.js."""

import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

import keras
import numpy as np
from keras import layers
from playwright.sync_api import Browser

from pastcast.conversion.graph import to_graph
from pastcast.exporter.conversion.browser import chromium
from pastcast.exporter.conversion.convert import ASSETS
from pastcast.exporter.conversion.onnx_writer import write_onnx
from pastcast.exporter.conversion.tfjs import write_tfjs
from pastcast.exporter.serving import serving
from pastcast.trainer.models.pretrained.network import in_keras
from pastcast.trainer.models.pretrained.shipped import shipped_network

WEB = Path(__file__).parent / "runtime_web"
PEER_FILES = (
    "onnxruntime-web/dist/ort.wasm.min.mjs",
    "onnxruntime-web/dist/ort-wasm-simd-threaded.mjs",
    "onnxruntime-web/dist/ort-wasm-simd-threaded.wasm",
    "@tensorflow/tfjs-core/dist/tf-core.min.js",
    "@tensorflow/tfjs-layers/dist/tf-layers.min.js",
    "@tensorflow/tfjs-backend-cpu/dist/tf-backend-cpu.min.js",
    "@tensorflow/tfjs-backend-wasm/dist/tf-backend-wasm.min.js",
    "@tensorflow/tfjs-backend-wasm/dist/tfjs-backend-wasm-simd.wasm",
)
PEERS = {"onnx": "onnxruntime-web", "wasm": "TF.js (wasm)", "cpu": "TF.js (cpu)"}
# One forecast can take TF.js several rounds' time, so it sits out most of them.
TURN_EVERY = {"pastcast": 1, "onnx": 1, "wasm": 3, "cpu": 3}
WARM_UP_MS, ROUNDS, ROUND_MS = 2000, 31, 300
HORIZON = 28
PREPARE = """async (settings) => {
    window.contender = await (await import("./contenders.js")).prepare(...settings);
    return contender.first;
}"""


def networks() -> dict[str, tuple[keras.Model, int]]:
    """Each with the batch that one forecast takes."""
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
        "Stacked LSTM, window 1,440": (keras.Sequential(stacked), 1),
        "CNN-Bi-LSTM, window 60": (keras.Sequential(convolutional), 1),
        f"Pretrained, {HORIZON} steps ahead": (in_keras(shipped_network().graph), HORIZON),
    }


def install_runtimes(folder: Path) -> None:
    files = [WEB / "node_modules" / name for name in PEER_FILES]
    if not all(file.exists() for file in files):
        command = [shutil.which("npm") or "npm", "ci", "--silent", "--ignore-scripts"]
        subprocess.run(command, cwd=WEB, check=True)
    shutil.copytree(ASSETS / "example", folder, dirs_exist_ok=True)
    for file in (WEB / "contenders.js", *files):
        shutil.copy(file, folder)


def measure(
    browser: Browser, url: str, name: str, model: keras.Model, batch: int
) -> dict[str, float]:
    """Median milliseconds. The contenders take turns, so that noise falls on them alike."""
    random = np.random.default_rng(0)
    inputs = [random.uniform(size=(batch, *x.shape[1:])).astype("float32") for x in model.inputs]
    expected = model.predict_on_batch(inputs if inputs[1:] else inputs[0]).ravel()
    question = [name, [list(x.shape) for x in inputs], [x.ravel().tolist() for x in inputs]]
    times: dict[str, list[float]] = {contender: [] for contender in TURN_EVERY}
    with browser.new_context() as context:
        pages = {contender: context.new_page() for contender in TURN_EVERY}
        for contender, page in pages.items():
            page.goto(url)
            first = page.evaluate(PREPARE, [contender, *question])
            np.testing.assert_allclose(first, expected, atol=1e-4, err_msg=contender)
            page.evaluate("ms => contender.time(ms)", WARM_UP_MS)
        for number in range(ROUNDS):
            for contender, page in pages.items():
                if number % TURN_EVERY[contender] == 0:
                    times[contender].append(page.evaluate("ms => contender.time(ms)", ROUND_MS))
    return {contender: statistics.median(rounds) for contender, rounds in times.items()}


def figure(value: float) -> str:
    return f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f}"


def main() -> None:
    print("| Network | pastcast, ms |", *(f"{peer}, ms | Ratio |" for peer in PEERS.values()))
    print("|---|--:|" + "--:|--:|" * len(PEERS))
    with (
        tempfile.TemporaryDirectory() as scratch,
        serving(Path(scratch)) as url,
        chromium() as browser,
    ):
        install_runtimes(Path(scratch))
        for number, (title, (model, batch)) in enumerate(networks().items()):
            folder = Path(scratch, str(number))
            write_tfjs(to_graph(model), folder)
            write_onnx(model, folder / "model.onnx")
            times = measure(browser, url, folder.name, model, batch)
            ours = times["pastcast"]
            cells = [ours, *(x for peer in PEERS for x in (times[peer], times[peer] / ours))]
            print(f"| {title} |", *(f"{figure(cell)} |" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
