"""How the picture moves between two frames: global shift, coarse flow, refinement in regions, warping."""
