"""Measures a restoration against the truth."""
