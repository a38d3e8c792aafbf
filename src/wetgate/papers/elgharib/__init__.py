"""Elgharib, Pitié and Kokaram: blotches and scratches as semi-transparent layers, removed by matting."""
