"""The default fill of holes, for any kind of damage. Start at `network`."""
