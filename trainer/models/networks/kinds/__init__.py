"""A file for each kind of network. Reading its settings must not start Keras; building does."""
