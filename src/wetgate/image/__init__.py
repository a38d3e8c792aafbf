"""A frame, its samples, and the repairs made to it."""
