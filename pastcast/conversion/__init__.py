"""Between Keras models and stored networks. Importing any module here starts Keras."""
