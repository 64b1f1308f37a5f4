import ast
import re
import tomllib
from importlib.metadata import version
from pathlib import Path

ROOT = Path(__file__).parents[2]
NAMED_TUPLE = {"_asdict", "_fields", "_make", "_replace"}


def private_uses(source):
    """Attributes that the module does not define itself, and imports from `keras.src`."""
    nodes = list(ast.walk(ast.parse(source)))
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    defined = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    defined |= {node.attr for node in attributes if ast.unparse(node.value) in ("self", "os")}
    names = {node.attr for node in attributes} - defined - NAMED_TUPLE
    names |= set(re.findall(r"(?:get|has|set)attr\([^,]+, \"(\w+)", source))
    found = {name for name in names if re.match(r"_[^_]", name)}
    return found | set(re.findall(r"keras\.src|from keras import src", source))


def test_only_the_adapter_touches_what_keras_keeps_private():
    paths = {
        path.resolve()
        for top in ("pastcast", "trainer", "exporter")
        for path in (ROOT / top).rglob("*.py")
    }
    uses = {path.name: found for path in paths if (found := private_uses(path.read_text()))}
    assert {"keras.src", "_keras_history"} <= uses.pop("keras_internals.py")
    # scikit-learn's boosted trees can be read in no other way. A test compares the predictions.
    assert uses == {"trees.py": {"_predictors", "_baseline_prediction"}}


def test_only_the_tested_minor_release_of_keras_is_admitted():
    major, minor = map(int, version("keras").split(".")[:2])
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert f"keras>={major}.{minor},<{major}.{minor + 1}" in project["dependencies"]
