"""The default methods for hairs and spots that stay in the gate."""
