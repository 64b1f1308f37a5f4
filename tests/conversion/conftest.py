import pytest

from pastcast.serving import serving
from tests.conversion.lab import Lab, install_runtime


@pytest.fixture(scope="session")
def lab(browser, tmp_path_factory):
    root = tmp_path_factory.mktemp("lab")
    install_runtime(root / "sub" / "path")
    with serving(root) as url, browser.new_context() as context:
        yield Lab(context, root / "sub" / "path", f"{url}sub/path/")
