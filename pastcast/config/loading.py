"""From a SOURCE and command-line options to a checked config."""

import json
import re
import shlex
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from datetime import date
from os import PathLike
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, Any, TypeAlias

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from pastcast.config.models import (
    DEFAULT_KINDS,
    FILE_KINDS,
    KINDS,
    file_kind,
    kind_of,
    settings_class,
)
from pastcast.config.rivals import RivalConfig
from pastcast.config.schema import Config
from pastcast.config.section import Section
from pastcast.errors import UserError, did_you_mean

if TYPE_CHECKING:
    import pandas as pd

Data: TypeAlias = "str | Path | pd.DataFrame"
# `KEY=VALUE` as for `--set`, or values by key, which may be dotted or hold a table.
Settings = Sequence[str] | Mapping[str, Any]

FRAME_NAME = "data"
RECIPES = Path(__file__).parent.parent / "recipes"
DEFAULT_RECIPE = "stocks"
DATA_SUFFIXES = {".csv", ".tsv", ".txt", ".gz", ".zip", ".parquet", ".xlsx"}
DATA_SUFFIXES |= {".json", ".jsonl", ".ndjson"}
_QUOTED = re.compile(r"""(\b(?:path|templates)["']?\s*=\s*)?(["'])(.*?)\2""")


@dataclass(frozen=True)
class Source:
    name: str  # names the default output folder
    config: Config  # with absolute paths
    command: str  # builds this again, and names no local folder
    frame: "pd.DataFrame | None" = None  # the data, in place of a file


def load_source(
    source: "Data | None" = None, *, data: "Data | None" = None, settings: Settings = ()
) -> Source:
    """Reads a TOML file, a recipe's name or data, then applies `settings`."""
    if source is None and data is not None:
        # A file is then never taken for the recipe of its name.
        source, data = Path(data).expanduser().absolute() if _is_path(data) else data, None
    frame = next((x for x in (data, source) if x is not None and not _is_path(x)), None)
    if source is None or _is_path(source):
        path, name = _locate(source), source_name(source)
        is_config = path.suffix.lower() == ".toml"
        raw = _read_toml(path) if is_config else {"data": {"path": str(path)}}
        _anchor_paths(raw, path.parent)
        words = ["pastcast", "build", path.stem if path.parent == RECIPES else path.name]
    else:
        raw, name, words = {}, FRAME_NAME, ["pastcast", "build", f"{FRAME_NAME}.csv"]
    if isinstance(settings, Mapping):
        changes = dict(_by_dotted_key(settings))
        settings = [f"{key}={_as_toml(value)}" for key, value in changes.items()]
    else:
        settings = [settings] if isinstance(settings, str) else settings
        changes = dict(map(_parse_setting, settings))
    for setting in settings:
        words += ["--set", _without_folders(setting)]
    if data is not None and frame is None:
        changes["data.path"] = str(data)
        words += ["--data", Path(data).resolve().name]
    elif data is not None:
        raw.get("data", {}).pop("path", None)
        words += ["--data", f"{FRAME_NAME}.csv"]
    return Source(name, _changed(raw, changes), shlex.join(words), frame)


def _is_path(data: Any) -> bool:
    if isinstance(data, str | PathLike):
        return True
    if not hasattr(data, "columns"):
        raise UserError(f"Give a path or a pandas DataFrame, not a {type(data).__name__}.")
    return False


def _by_dotted_key(settings: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """A section's table changes only the settings that it names."""
    for key, value in settings.items():
        is_section = "." not in key or re.fullmatch(r"(models|rivals)\.[^.]*", key)
        if isinstance(value, Mapping) and value and is_section:
            yield from _by_dotted_key({f"{key}.{name}": inner for name, inner in value.items()})
        elif value is not None:
            yield key, str(value) if isinstance(value, PathLike) else value


def _as_toml(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{json.dumps(k)} = {_as_toml(v)}' for k, v in value.items())}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_as_toml, value))}]"
    if isinstance(value, date):
        return value.isoformat()
    return json.dumps(value, default=str, ensure_ascii=False)


def source_name(source: str | Path | None) -> str:
    """`GLD` for `data/GLD.csv.gz`."""
    path = Path(Path(source or DEFAULT_RECIPE).resolve().name)
    while path.suffix.lower() in DATA_SUFFIXES | {".toml"}:
        path = Path(path.stem)
    return path.name


def with_settings(config: Config, changes: Mapping[str, Any]) -> Config:
    """A copy of `config` with other values at some dotted keys."""
    return _changed(config.model_dump(exclude_unset=True), changes)


def recipe_names() -> list[str]:
    return sorted(path.stem for path in RECIPES.glob("*.toml"))


def _without_folders(setting: str) -> str:
    """A command gets published. A path may stand alone in it, or inside a table or a list."""
    key, _, text = (part.strip() for part in setting.partition("="))
    is_path = key.endswith(".path") or key == "site.templates"
    if (is_path or file_kind(text)) and not text.startswith(tuple("[{'\"")):
        return f"{key}={PureWindowsPath(text).name}"  # which knows both separators

    def cut(match: re.Match[str]) -> str:
        label, quote, value = match.groups("")
        if is_path or label or file_kind(value):
            value = PureWindowsPath(value).name
        return f"{label}{quote}{value}{quote}"

    return f"{key}={_QUOTED.sub(cut, text)}"


def _locate(source: str | Path | None) -> Path:
    name = str(source or DEFAULT_RECIPE)
    if name in recipe_names() and not Path(name).is_file():
        return RECIPES / f"{name}.toml"
    if Path(name).exists():
        return Path(name).resolve()
    raise UserError(
        f"{name} is not a file, a folder or a recipe. {did_you_mean(name, recipe_names())}"
    )


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise UserError(f"{path.name} is not UTF-8 text. Save it again as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise UserError(
            f"{path.name} is not valid TOML: {error}. Text needs quotes, and a path with "
            "backslashes needs single quotes."
        ) from None


def _parse_setting(setting: str) -> tuple[str, Any]:
    key, equals, text = (part.strip() for part in setting.partition("="))
    if not equals or not key:
        raise UserError(f"--set takes KEY=VALUE, such as train.epochs=1, not {setting!r}.")
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return key, text
    is_words = key.startswith("site.") and key not in ("site.ahead", "site.playground")
    takes_text = key == "title" or (is_words and not isinstance(value, dict))
    is_quoted = isinstance(value, str) and text[0] == text[-1]
    return key, text if takes_text and not is_quoted else value


def _changed(raw: dict[str, Any], changes: Mapping[str, Any]) -> Config:
    raw = deepcopy(raw)
    for key, value in changes.items():
        *tables, last = key.split(".")
        table = raw
        for name in tables:
            table = table.setdefault(name, {})
            if not isinstance(table, dict):
                raise UserError(f"Cannot set {key}: {name} is a value, not a table.")
        table[last] = value
    for name, model in _named_tables(raw, "models"):
        if name in DEFAULT_KINDS:
            model.setdefault("kind", DEFAULT_KINDS[name])
    _anchor_paths(raw, Path.cwd())
    try:
        return Config.model_validate(raw)
    except ValidationError as error:
        # A value that suits no member of a union is reported once.
        problems = {_key(problem): _explain(problem, raw) for problem in error.errors()[::-1]}
        raise UserError("\n".join(reversed(problems.values()))) from None


def _named_tables(raw: dict[str, Any], section: str) -> list[tuple[str, dict[str, Any]]]:
    tables = raw.get(section)
    items = tables.items() if isinstance(tables, dict) else []
    return [(name, table) for name, table in items if isinstance(table, dict)]


def _anchor_paths(raw: dict[str, Any], folder: Path) -> None:
    places = [(raw.get("data"), "path"), (raw.get("site"), "templates")]
    places += [
        (model, "kind") for _, model in _named_tables(raw, "models") if kind_of(model) in FILE_KINDS
    ]
    places += [(rival, "path") for _, rival in _named_tables(raw, "rivals")]
    for table, key in places:
        if isinstance(table, dict) and isinstance(table.get(key), str):
            table[key] = str((folder / Path(table[key]).expanduser()).resolve())


def _key(problem: ErrorDetails) -> str:
    parts = [str(part) for part in problem["loc"]]
    return ".".join(parts[: 3 if parts[0] in ("models", "rivals") else 2])


def _explain(problem: ErrorDetails, raw: dict[str, Any]) -> str:
    key = _key(problem)
    if problem["type"] == "extra_forbidden":
        known = list(_known_keys(raw))
        misplaced = [name for name in known if name.split(".")[-1] == key.split(".")[-1]]
        hint = f"Did you mean {misplaced[0]}?" if misplaced else did_you_mean(key, known)
        return f"{key} is not a setting. {hint}"
    if problem["type"] == "unknown_kind":
        kinds = [FILE_KINDS.get(kind, kind) for kind in KINDS]
        given = problem.get("ctx", {}).get("kind", "")
        return f"{key}.kind must name a kind of network. {did_you_mean(given, kinds)}"
    if key.startswith("split."):
        return f"{key} must be a date, such as 2024-01-31, or a step number."
    message = problem["msg"].removeprefix("Value error, ")
    shown = "" if isinstance(problem["input"], dict) else f" It is {problem['input']!r}."
    return f"{key}: {message}.{shown}"


def _known_keys(raw: dict[str, Any]) -> Iterator[str]:
    for name, field in Config.model_fields.items():
        yield name
        if isinstance(field.default, Section):
            yield from (f"{name}.{key}" for key in type(field.default).model_fields)
    for name, model in _named_tables(raw, "models") or [("lstm", {"kind": DEFAULT_KINDS["lstm"]})]:
        if (kind := kind_of(model) or "") in KINDS:
            yield from (f"models.{name}.{key}" for key in settings_class(kind).model_fields)
    for name, _ in _named_tables(raw, "rivals"):
        yield from (f"rivals.{name}.{key}" for key in RivalConfig.model_fields)
