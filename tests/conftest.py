import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def browser():
    from pastcast.exporter.conversion.browser import chromium

    with chromium() as started:
        yield started


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """An output folder with a run of every kind, on two instruments with a planted signal.

    Its data is `series.csv`, beside it. Tests that would change it work on a copy.
    """
    from pastcast.api.stages import train
    from tests.series import TINY_MODELS, panel, saved, tiny

    folder = tmp_path_factory.mktemp("trained")
    data = saved(panel(["AAA", "BBB"], rows=900, memory=0.7), folder)
    return train(data, out=folder / "out", settings=[*tiny(*TINY_MODELS), "forecast.horizon=3"])


@pytest.fixture(scope="session")
def built(trained):
    """The same folder, with its bundle and its site."""
    from pastcast.api.stages import export, site

    export(trained)
    site(trained)
    return trained


@pytest.fixture(scope="session")
def rivalled(tmp_path_factory):
    """An output folder whose run has rivals of each kind."""
    from tests.rivals import train_against_rivals

    return train_against_rivals(tmp_path_factory.mktemp("rivalled"))
