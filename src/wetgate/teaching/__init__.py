"""Models taught by an operator's decisions: their file, and their training."""
