"""Haindl: missing pixels predicted by adaptive regression, for dirt and for scratches."""
