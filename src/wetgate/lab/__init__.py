"""The simulator, measurement and training."""
