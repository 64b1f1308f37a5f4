"""Writes `bundle/forecaster/`, an ES module that gives `predict`'s rows. See docs/javascript.md."""

import base64
import json
import shutil
from pathlib import Path

from pydantic import BaseModel

from pastcast.errors import UserError
from pastcast.exporter.browser_code import ASSETS, LICENCES
from pastcast.exporter.bundle.forecasters import (
    portable,
    runnable,
    runs_in_javascript,
    without_unread,
)
from pastcast.exporter.bundle.records import (
    Candidate,
    EmbeddedNetwork,
    PackagedForecaster,
    PackageIndex,
)
from pastcast.exporter.conversion.tfjs import layers_model
from pastcast.forecasting.ahead import Candidates
from pastcast.forecasting.forecaster import Forecaster
from pastcast.forecasting.keeping import columns_read
from pastcast.formats.forecaster import Layout
from pastcast.formats.run import Run

YEARS = range(1900, 2101)  # whose holidays it knows
_MANIFEST = {
    "name": "pastcast-forecaster",
    "version": "1.0.0",
    "private": True,
    "type": "module",
    "main": "index.js",
    "types": "index.d.ts",
    "engines": {"node": ">=20"},
}


def write_package(folder: Path, run: Run, candidates: Candidates) -> None:
    parts = list(dict.fromkeys(part for x in candidates.forecasters for part in x.parts))
    index = _index(run, candidates, parts)
    (folder / "models").mkdir(parents=True)
    for number, part in enumerate(parts):
        record = _packaged(part, index.columns)
        _write(folder / "models" / f"{number}.js", f"export default {_as_script(record)};")
    # Imports, and not fetches, so that Node and every bundler find the files.
    files = ", ".join(f'() => import("./models/{number}.js")' for number in range(len(parts)))
    contents = f"export const index = {_as_script(index)};\nexport const files = [{files}];"
    _write(folder / "contents.js", contents)
    _write(folder / "package.json", json.dumps(_MANIFEST, indent=2))
    _write(folder / "README.md", _readme(index))
    for name in ("index.js", "index.d.ts"):
        shutil.copyfile(ASSETS / "forecaster" / name, folder / name)
    shutil.copyfile(ASSETS / LICENCES, folder / LICENCES)


def packaged_candidates(run: Run, model: str | None) -> Candidates:
    candidates = Candidates.stored(run, model)
    if not all(map(runs_in_javascript, candidates.forecasters)):
        others = ", ".join(name for name in run.manifest.networks if name != model)
        raise UserError(f"{model} does not run in JavaScript. Try --model with one of: {others}.")
    return candidates


def _index(run: Run, candidates: Candidates, parts: list[Forecaster]) -> PackageIndex:
    manifest, layout, columns = run.manifest, candidates.layout, columns_read(parts)
    lineup = candidates.lineup

    def files(name: str, forecaster: Forecaster) -> dict[str, int]:
        members = (files(*member) for member in forecaster.model.members.items())
        return {name: parts.index(forecaster)} | {k: n for x in members for k, n in x.items()}

    return PackageIndex(
        layout=without_unread(layout, columns),
        closed_days=layout.clock.closed_days(YEARS[0], YEARS[-1]),
        columns=columns,
        lone_series=manifest.instruments[0] if len(manifest.instruments) == 1 else None,
        row_rule=_row_rule(layout, manifest.audit.step),
        ended_after=lineup.ended_after,
        dependence=[*lineup.dependence_or_prior(layout, series=len(manifest.instruments)).values()],
        candidates=[
            Candidate(
                name=name,
                files=files(name, forecaster),
                fewest_rows=forecaster.description.fewest_rows,
                window=forecaster.description.inputs.window,
                learnt_until=forecaster.description.learnt_until,
            )
            for name, forecaster in candidates.entries
        ],
    )


def _packaged(part: Forecaster, columns: list[str]) -> PackagedForecaster:
    description, embedded = runnable(part), {}
    changes = {"layout": without_unread(description.layout, columns), "learnt_until": {}}
    for name, network in part.model.networks.items():
        model, shards = layers_model(network.graph)
        weights = base64.b64encode(b"".join(shards.values())).decode("ascii")
        embedded[name] = EmbeddedNetwork(model=model, weights=weights)
    names = {name: name for name in embedded}
    description = description.model_copy(update=changes)
    forecaster = portable(part.model, description, networks=names, years=YEARS)
    return PackagedForecaster(forecaster=forecaster, networks=embedded)


def _as_script(record: BaseModel) -> str:
    """In an object literal, a series called __proto__ would be no key."""
    return f"JSON.parse({json.dumps(record.model_dump_json())})"


def _write(path: Path, text: str) -> None:
    path.write_text(f"{text}\n", encoding="utf-8")


def _row_rule(layout: Layout, step: str) -> str:
    rule = f"Give each series one row for each step, which is {step}."
    if layout.reading.step or layout.reading.aggregate:
        how = layout.reading.aggregate or "sum, mean or last value, as the run's audit says"
        rule += (
            f" The run combined its file's rows (by their {how}), and this module does not:"
            " combine yours first, and time each step as the run's forecasts do."
        )
    return rule


def _readme(index: PackageIndex) -> str:
    layout, first = index.layout, index.candidates[0]
    example: dict[str, object] = dict.fromkeys(layout.series_columns, "A")
    if not layout.series_columns and index.lone_series is None:
        example["instrument"] = "A"
    time = (layout.time_columns or ["time"])[0]
    dated = "2024-03-01" if layout.clock.dates_only else "2024-03-01T09:30:00Z"
    example[time] = 1 if layout.clock.kind == "steps" else dated
    example |= {x: "text" if x in layout.categories else 1.5 for x in index.columns}
    example |= dict.fromkeys(filter(None, [layout.sequence_column]), 1)
    rules = [
        index.row_rule,
        f"A series needs its last {first.fewest_rows:,} rows or more.",
        "Times are ISO 8601 or step numbers, values are plain numbers, and an empty cell is null.",
    ]
    if layout.known and not layout.lookahead:
        rules.append(
            f"After a series' last value, add a row for each of the {layout.horizon} steps ahead, "
            f"with `{json.dumps(layout.known, ensure_ascii=False)}` filled in and no target."
        )
    listed = "\n".join(f"- {rule}" for rule in rules)
    return f"""# The forecaster {first.name}

It runs in a page, a worker and Node 20, with nothing to install. Keep these files together.

```js
import {{ load }} from "./index.js";

const forecaster = await load();
const forecast = await forecaster.forecast([
  {json.dumps(example, ensure_ascii=False)},
  // and so on
]);
```

{listed}

It gives the rows of `pastcast predict`, which `index.d.ts` describes. `forecaster.totals(rows)`
gives totals, by group and period. A mistake in the rows rejects with an error that names it."""
