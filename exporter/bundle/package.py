"""Writes `bundle/forecaster/`, an ES module that gives `predict`'s rows. See docs/javascript.md."""

import base64
import json
import shutil
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from pastcast.errors import UserError, did_you_mean
from pastcast.exporter.browser_code import ASSETS, LICENCES
from pastcast.exporter.bundle.forecasters import (
    Forecasters,
    Networks,
    portable,
    runnable,
    runs_in_javascript,
    with_members,
    without_unread,
)
from pastcast.exporter.bundle.records import (
    Candidate,
    EmbeddedNetwork,
    PackagedForecaster,
    PackageIndex,
)
from pastcast.formats.forecaster import ForecasterFolder, Layout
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


@dataclass(frozen=True)
class Package:
    run: Run
    # As `predict` tries them: a model's newest weights, then those tested, then the next model.
    candidates: list[tuple[str, Forecasters]]

    @classmethod
    def of(cls, run: Run, model: str | None) -> "Package":
        """The model named, or else the headline and then its stand-in for new series."""
        manifest = run.manifest
        able = [name for name in manifest.models if runs_in_javascript(name, run.tested)]
        if model and model not in manifest.models:
            raise UserError(f"The run has no model {model}. {did_you_mean(model, manifest.models)}")
        if model and model not in able:
            raise UserError(
                f"{model} does not run in JavaScript, where there are no boosted trees, rivals, or "
                f"baselines of an earlier pastcast. Give --model one of: {', '.join(able)}."
            )
        candidates = []
        for name in [model] if model else [manifest.headline, manifest.fallback]:
            if name in able:
                is_newer = run.latest(name).folder != run.tested(name).folder
                editions = [run.latest, run.tested] if is_newer else [run.tested]
                candidates += [(name, with_members([name], folders)) for folders in editions]
        return cls(run, candidates)

    def write(self, folder: Path, networks: Networks) -> None:
        parts = {x.folder: x for _, members in self.candidates for x in members.values()}
        index = self._index(parts)
        (folder / "models").mkdir(parents=True)
        for number, part in enumerate(parts.values()):
            record = _packaged(part, index.columns, networks)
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

    def _index(self, parts: dict[Path, ForecasterFolder]) -> PackageIndex:
        manifest, described = self.run.manifest, [runnable(part) for part in parts.values()]
        layout = described[0].layout
        columns = [*layout.targets, *(name for x in described for name in x.columns())]
        if any(layout.roles.get(role) in columns for role in ("open", "high", "low")):
            columns.append(layout.roles["close"])  # a filled bar takes its prices from it
        return PackageIndex(
            layout=without_unread(layout, columns),
            closed_days=layout.clock.closed_days(YEARS[0], YEARS[-1]),
            columns=list(dict.fromkeys(columns)),
            lone_series=manifest.instruments[0] if len(manifest.instruments) == 1 else None,
            row_rule=_row_rule(layout, manifest.audit.step),
            candidates=[
                Candidate(
                    name=name,
                    files={x: list(parts).index(part.folder) for x, part in members.items()},
                    fewest_rows=(description := members[name].record.description).fewest_rows,
                    window=description.inputs.window,
                    learnt_until=description.learnt_until,
                )
                for name, members in self.candidates
            ],
        )


def _packaged(part: ForecasterFolder, columns: list[str], networks: Networks) -> PackagedForecaster:
    description = runnable(part)
    changes = {"layout": without_unread(description.layout, columns), "learnt_until": {}}
    embedded = {
        name: EmbeddedNetwork(model=model, weights=base64.b64encode(weights).decode("ascii"))
        for name, (model, weights) in networks.read(part).items()
    }
    names = {name: name for name in embedded}
    forecaster = portable(part, description.model_copy(update=changes), networks=names, years=YEARS)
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
        f"Rows go oldest first, and a series needs its last {first.fewest_rows:,} or more.",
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
gives the total over the horizon. A mistake in the rows rejects with an error that names it."""
