"""A Keras model that was trained elsewhere, from `kind = "mine.keras"`. It is used as it is."""
