"""The config file: its schema, and how a SOURCE and `--set` options become one."""

from pastcast.config.data import DataConfig
from pastcast.config.loading import Data, Settings, Source, load_source
from pastcast.config.schema import Config

__all__ = ["Config", "Data", "DataConfig", "Settings", "Source", "load_source"]
