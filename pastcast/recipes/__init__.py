"""Bundled configurations, each a TOML file."""
