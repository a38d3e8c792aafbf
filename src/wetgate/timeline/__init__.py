"""Which frames are true neighbours: cuts, repeated frames, flicker, grain and the picture area."""
