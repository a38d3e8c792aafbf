"""What lay under damage."""
