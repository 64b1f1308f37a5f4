import pytest

from pastcast.config import DataConfig
from pastcast.trainer.data.reading import read_table


@pytest.fixture
def write(tmp_path):
    """Writes text, bytes or a data frame to a file, and returns its path."""

    def write(content, name="prices.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        if not isinstance(content, str | bytes):
            content = content.to_csv(index=False)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(write):
    return lambda content, **settings: read_table(DataConfig(path=write(content), **settings))
