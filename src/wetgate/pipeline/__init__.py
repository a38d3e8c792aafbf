"""Frames in, repairs out. It opens no file. Start at `stages`."""
