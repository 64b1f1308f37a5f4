"""A built site's size, speed and memory: python -m benchmarks.page OUT [FORECASTS]"""

import gzip
import sys
import tempfile
from pathlib import Path
from urllib.parse import unquote, urlsplit

import numpy as np
import psutil
from playwright.sync_api import Browser, Page

from benchmarks.runtime import PREPARE, install_runtimes
from pastcast.conversion.networks import keras_model
from pastcast.exporter.conversion.browser import chromium
from pastcast.exporter.conversion.onnx_writer import write_onnx
from pastcast.exporter.serving import serving
from pastcast.formats.run import Run

SECONDS = 5
# The page keeps the rows of about so many jumps, so two sets that take turns find none kept.
JUMPS, ROUNDS, WARM_UP_ROUNDS = 20, 24, 4

# Counts frames, new forecasts on screen and long tasks. A drag moves the scrubber on every frame.
WATCH = """async ({ seconds, drag }) => {
    let frames = 0, forecasts = 0, longest = 0;
    const tasks = new PerformanceObserver((list) => {
        longest = Math.max(longest, ...list.getEntries().map((task) => task.duration));
    });
    const shown = new MutationObserver(() => forecasts++);
    tasks.observe({ type: "longtask" });
    shown.observe(document.getElementById("forecast-origin"), { childList: true });
    const scrubber = document.getElementById("scrubber");
    const start = performance.now();
    for (let done = 0; done < 1; done = (performance.now() - start) / 1000 / seconds) {
        if (drag) {
            scrubber.value = done * scrubber.max;
            scrubber.dispatchEvent(new Event("input"));
        }
        await new Promise(requestAnimationFrame);
        frames++;
    }
    tasks.disconnect();
    shown.disconnect();
    return [frames / seconds, forecasts / seconds, longest];
}"""
# From a typed value to its forecast on the chart.
WHAT_IF = """async (count) => {
    const field = document.getElementById("what-if-value");
    const toggle = document.getElementById("what-if-toggle");
    const drawn = () => new Promise((resolve) => new MutationObserver((_, observer) => {
        observer.disconnect();
        resolve();
    }).observe(toggle, { attributes: true })); // every draw sets its aria-expanded
    const [delays, first] = [[], field.valueAsNumber || 1];
    for (let change = 1; change <= count; change++) {
        await new Promise(requestAnimationFrame);
        const [start, done] = [performance.now(), drawn()];
        field.value = first * (1 + change / 10000);
        field.dispatchEvent(new Event("input"));
        await done;
        delays.push(performance.now() - start);
    }
    return delays.sort((a, b) => a - b);
}"""
# Gives the mean milliseconds.
FORECAST = """async (requests) => {
    const start = performance.now();
    for (const one of requests) await pastcast.predict(one);
    return (performance.now() - start) / requests.length;
}"""


def sizes(page: Page, url: str, site: Path) -> dict[str, str]:
    """Opens the page. Files that it asks for as the first forecast appears are counted too."""
    asked: set[str] = set()
    page.context.on("request", lambda request: asked.add(request.url))
    page.goto(url)
    page.evaluate("pastcast.ready")
    names = [unquote(urlsplit(one).path[1:]) or "index.html" for one in asked if url in one]
    first = sum(len(gzip.compress((site / name).read_bytes(), 6)) for name in names)
    files = [path for path in site.rglob("*") if path.is_file()]
    downloads = sum(path.stat().st_size for path in files if path.parent.name == "downloads")
    total = sum(path.stat().st_size for path in files) - downloads
    playground = sum(x.stat().st_size for x in files if "playground" in str(x.relative_to(site)))
    return {
        "To the first forecast, gzipped": f"{first / 1e3:,.0f} kB in {len(names)} files",
        "The whole replay": f"{(total - playground) / 1e6:.2f} MB",
        "The site without its downloads": f"{total / 1e6:.1f} MB",
        "Downloads": f"{downloads / 1e6:.1f} MB",
    }


def smoothness(page: Page) -> dict[str, str]:
    """Frame rates are given beside that of the same page at rest."""
    page.goto(f"{page.url}?ahead=false")
    page.wait_for_timeout(2000)
    resting = page.evaluate(WATCH, {"seconds": 2, "drag": False})[0]

    def watched(*, drag: bool) -> str:
        frames, forecasts, longest = page.evaluate(WATCH, {"seconds": SECONDS, "drag": drag})
        task = f"longest task {longest:.0f} ms" if longest else "no task over 50 ms"
        return (
            f"{frames:.1f} frames/s ({frames / resting:.2f} of the page at rest), "
            f"{forecasts:.0f} forecasts drawn/s, {task}"
        )

    results = {}
    for speed in ("60", "240"):
        page.locator("#scrubber").fill("0")
        page.locator("#speed").select_option(speed)
        page.locator("#play").click()
        results[f"Playback at {speed} steps/s"] = watched(drag=False)
        if page.locator("#play").text_content() == "Pause":
            page.locator("#play").click()
    return results | {"Dragging over the whole test period": watched(drag=True)}


def what_if_delays(page: Page, url: str) -> dict[str, str]:
    results = {}
    for place, query in {
        "a replayed origin": "?if=",
        "the forecast ahead": "?ahead=true&if=",
    }.items():
        page.goto(url + query)
        page.locator("#what-if-input").select_option(page.locator("#pick-target").input_value())
        delays = page.evaluate(WHAT_IF, 100)
        results[f"What if, at {place}"] = (
            f"median {delays[50]:.0f} ms ({delays[50] * 0.06:.1f} frames at 60 a second), "
            f"{delays[94]:.0f} ms at the 95th percentile"
        )
    return results


def requests_of(run: Run) -> list[dict[str, str]]:
    rows = run.predictions(run.manifest.headline).drop_duplicates(["instrument", "origin"])
    return rows[["instrument", "origin"]].astype(str).to_dict("records")


def jumps(page: Page, run: Run) -> dict[str, str]:
    """`pastcast.predict` at origins far apart, by turns with onnxruntime-web on a whole window."""
    name, origins = run.manifest.headline, requests_of(run)
    if run.manifest.networks[name].mode not in ("window", "carried"):
        return {}
    model, rng = keras_model(run.tested(name).keras_path()), np.random.default_rng(0)
    window = rng.normal(size=(1, *model.input_shape[1:]))
    apart, rounds = max(len(origins) // (2 * JUMPS), 1), []
    with (
        tempfile.TemporaryDirectory() as scratch,
        serving(Path(scratch)) as url,
        page.context.browser.new_page() as peer,
    ):
        install_runtimes(Path(scratch))
        write_onnx(model, Path(scratch, "model.onnx"))
        peer.goto(url)
        peer.evaluate(PREPARE, ["onnx", ".", [list(window.shape)], [window.ravel().tolist()]])
        for turn in range(WARM_UP_ROUNDS + ROUNDS):
            requests = origins[rng.integers(apart) :: apart][turn % 2 * JUMPS :][:JUMPS]
            ours = [page.evaluate(FORECAST, requests) for _ in range(2)]
            rounds.append([*ours, peer.evaluate("contender.time(200)")])
    fetched, loaded, onnx = np.median(rounds[WARM_UP_ROUNDS:], axis=0)
    return {
        f"A jump to a far origin, {how}": (
            f"{ms:.1f} ms, {ms / onnx:.2f} of onnxruntime-web's {onnx:.1f} for the whole window"
        )
        for how, ms in {"its rows at hand": loaded, "fetching its rows": fetched}.items()
    }


def memory(browser: Browser, page: Page, run: Run, count: int) -> dict[str, str]:
    """The renderers' resident memory, which holds the worker and its WebAssembly too."""
    origins = requests_of(run)
    chosen = np.sort(np.random.default_rng(0).integers(len(origins), size=count))
    requests = [origins[number] for number in chosen]
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    renderers = [psutil.Process(one["id"]) for one in processes if one["type"] == "renderer"]
    devtools = page.context.new_cdp_session(page)
    readings = []
    for part in range(5):
        page.evaluate(FORECAST, requests[part::5])
        # Unlike a plain collection, this reaches the worker's garbage too.
        devtools.send("Memory.simulatePressureNotification", {"level": "critical"})
        page.request_gc()
        page.wait_for_timeout(1000)
        readings.append(sum(renderer.memory_info().rss for renderer in renderers) / 1e6)
    shown = ", ".join(f"{reading:.0f}" for reading in readings)
    return {f"Memory after each fifth of {count:,} forecasts": f"{shown} MB"}


def main(out: Path, forecasts: int) -> None:
    run = Run.open(out)
    with chromium() as browser, serving(out / "site") as url:
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        results = sizes(page, url, out / "site") | smoothness(page)
        results |= (
            memory(browser, page, run, forecasts) | jumps(page, run) | what_if_delays(page, url)
        )
    print(f"| {run.manifest.title} | Measured |\n|---|---|")
    for name, value in results.items():
        print(f"| {name} | {value} |")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 10_000)
