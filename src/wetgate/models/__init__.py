"""The trained networks that ship with wetgate, and how they are run."""
