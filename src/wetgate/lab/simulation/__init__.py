"""Damaged film whose truth is known."""
