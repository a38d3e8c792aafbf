"""Trains the shipped networks on simulated film. It needs the `train` extra."""
