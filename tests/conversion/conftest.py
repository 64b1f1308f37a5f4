import pytest

from pastcast.exporter.serving import serving
from tests.conversion.lab import Lab, install_runtime
from tests.site.pages import PATIENCE_MS


@pytest.fixture(scope="session")
def lab(browser, tmp_path_factory):
    root = tmp_path_factory.mktemp("lab")
    install_runtime(root / "sub" / "path")
    with serving(root) as url, browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MS)
        yield Lab(context, root / "sub" / "path", f"{url}sub/path/")
