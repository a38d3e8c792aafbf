"""Joyeux, Boukir and Besserer: scratches tracked by a Kalman filter, and removed by a Bayesian profile."""
