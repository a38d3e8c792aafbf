"""Turns what a user gives, as options, keywords or a file, into checked `Settings`."""
