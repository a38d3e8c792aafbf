"""Simulator, measurement and training."""
