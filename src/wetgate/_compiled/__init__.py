"""What goes below the usual libraries, for speed: compiled kernels and their cache, SIMD, and direct writes."""
