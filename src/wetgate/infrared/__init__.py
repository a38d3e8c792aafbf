"""Damage that is known from outside the picture: an infrared scan, or a matte painted in another program."""
