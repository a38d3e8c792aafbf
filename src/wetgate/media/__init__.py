"""Reels in and out: sequences, stills and video."""
