"""Fitting the weights that the methods use. Needs the `train` extra."""
