"""Connectionist temporal classification, on log probabilities of `[time, batch, classes]`."""
