"""Keras networks. A kind is one file in `kinds/`, and one entry in `config.models.KINDS`."""
