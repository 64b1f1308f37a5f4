"""Run directory in; TF.js models, JSON data and the rendered site out."""
