import shutil
from functools import partial

import jinja2
import pytest
from hypothesis import Phase, settings

from tests.sharing import shared_build

# Shrinking a failing example refits models for many minutes, so it is reported as it was drawn.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=25,
    database=None,
    phases=[Phase.explicit, Phase.generate],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def templates_compiled_once(tmp_path_factory):
    """Compiling them is most of the work of building a small site."""
    cache = jinja2.FileSystemBytecodeCache(str(tmp_path_factory.mktemp("templates")))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jinja2, "Environment", partial(jinja2.Environment, bytecode_cache=cache))
        yield


@pytest.fixture(scope="session")
def browser():
    from pastcast.exporter.conversion.browser import chromium

    with chromium() as started:
        yield started


@shared_build
def trained(folder):
    """An output folder with a run of every kind, on two instruments with a planted signal.

    Its data is `series.csv`, beside it.
    """
    from pastcast.api.stages import train
    from tests.series import TINY_MODELS, panel, saved, tiny

    data = saved(panel(["AAA", "BBB"], rows=900, memory=0.7), folder)
    return train(data, out=folder / "out", settings=[*tiny(*TINY_MODELS), "forecast.horizon=3"])


@shared_build
def built(folder, trained):
    """A copy of that folder and its data, with its bundle and its site."""
    from pastcast.api.stages import export, site

    out = shutil.copytree(trained.parent, folder / "copy") / trained.name
    export(out)
    site(out)
    return out


@shared_build
def rivalled(folder):
    """An output folder whose run has rivals of each kind."""
    from tests.rivals import train_against_rivals

    return train_against_rivals(folder)
