"""What a model reads: causal operations, the features built from them, and the frame."""
