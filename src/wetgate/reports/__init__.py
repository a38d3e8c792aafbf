"""What a record says, for people and for other programs."""
