"""The models that a forecaster may hold. Fitting them is the trainer's job."""
