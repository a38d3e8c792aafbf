"""How kernels are compiled, cached and vectorised. Nothing else depends on Numba's extension interface."""
