"""The Python interface, which `wetgate` itself exports. The command line is a thin layer over it."""
