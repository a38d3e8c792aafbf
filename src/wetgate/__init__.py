"""Removes dirt and line scratches from scanned motion-picture film."""
