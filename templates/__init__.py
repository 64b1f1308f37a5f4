"""Jinja pages, with a partial per section."""
