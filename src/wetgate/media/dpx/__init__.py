"""DPX and Cineon, read and patched by our own code."""
