"""Whole jobs on files and arrays: planning a run, resuming it, sharing it with a farm, and undoing it."""
