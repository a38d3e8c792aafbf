"""Scratches found from the orientation of gradients, and removed as a damped sinc."""
