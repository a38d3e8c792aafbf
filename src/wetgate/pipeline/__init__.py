"""Restores a reel."""
