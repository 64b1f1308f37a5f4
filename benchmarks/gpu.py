"""Each kind of network at its default size, trained on the GPU and on the CPU.

Both get the same batches of the bundled stocks. The first epoch, which traces the step, is not
timed. Parity is the worst gap between Keras on that device and the stored network, which ONNX
Runtime runs on the CPU.
"""

import json
import os
import subprocess
import sys
import time

import numpy as np

from benchmarks.shared import prepared, print_table
from pastcast.conversion.device import has_gpu, prepare_device, why_a_gpu_is_unused
from pastcast.exporter.conversion.probes import worst_gap
from pastcast.exporter.conversion.verify import TOLERANCE
from pastcast.forecasting.feed import Feed
from pastcast.trainer.models.method import Context, Hooks

KINDS = ("stacked-lstm", "cnn-bilstm", "stateful-gru", "transformer", "mlp")
BATCHES, BATCH_SIZE, CHECKED_WINDOWS = 40, 128, 64


def measure(kind: str) -> tuple[float, float]:
    """Milliseconds a step, and the parity."""
    table = f"{{kind = '{kind}', batches = {BATCHES}, batch_size = {BATCH_SIZE}}}"
    run = prepared("stocks", [f"models={{timed = {table}}}", "train.epochs=2"])
    config, task, ends, batches = run.source.config, run.dataset.task, [], []
    hooks = Hooks(
        on_batch=lambda *_: batches.append(time.perf_counter()),
        on_epoch=lambda *_: ends.append(time.perf_counter()),
    )
    fit = config.models["timed"].fit(run.dataset, Context(config.train, hooks=hooks))
    network, feed = fit.forecaster.model.network, Feed(task.history, fit.forecaster.description)
    windows = feed.windows(task.origins["validation"][:CHECKED_WINDOWS], length=task.plan.window)
    gap = worst_gap(network.run(windows), [np.asarray(network.trained(windows))])
    return 1000 * (batches[-1] - ends[0]) / BATCHES, gap


def measure_on_the_cpu() -> dict[str, list[float]]:
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": "-1"}
    command = [sys.executable, "-m", "benchmarks.gpu", "--here"]
    return json.loads(subprocess.check_output(command, env=hidden))


def main() -> None:
    prepare_device()
    if "--here" in sys.argv:
        print(json.dumps({kind: measure(kind) for kind in KINDS}))
        return
    if not has_gpu():
        print(why_a_gpu_is_unused() or "This machine has no GPU, so nothing was measured.")
        return
    on_gpu, on_cpu = {kind: measure(kind) for kind in KINDS}, measure_on_the_cpu()
    print_table(
        ["Kind", "ms a step, GPU", "CPU", "CPU over GPU", "Parity, GPU", "CPU"],
        [
            [kind, f"{gpu:.1f}", f"{cpu:.1f}", f"{cpu / gpu:.1f}", f"{gap:.1e}", f"{cpu_gap:.1e}"]
            for kind, (gpu, gap) in on_gpu.items()
            for cpu, cpu_gap in [on_cpu[kind]]
        ],
    )
    if failed := [kind for kind, (_, gap) in on_gpu.items() if gap > TOLERANCE]:
        raise SystemExit(f"Parity is worse than {TOLERANCE} for {', '.join(failed)}.")


if __name__ == "__main__":
    main()
