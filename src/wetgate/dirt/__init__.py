"""Dirt: damage that lasts for one frame. Detectors say where; removers say what was underneath."""
