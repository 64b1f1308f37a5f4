"""All that makes a forecast, with no Keras. `site/forecaster` mirrors it in the browser."""
