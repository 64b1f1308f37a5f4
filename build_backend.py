"""setuptools, with the libraries that making the playground's files takes."""

from setuptools.build_meta import *  # noqa: F403


def get_requires_for_build_wheel(config_settings=None):
    return ["filelock", "numpy", "pandas", "pyarrow", "pydantic", "rich"]
