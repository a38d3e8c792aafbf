"""The default for line scratches, which run down the film for many frames. Start at `detector` and `remover`."""
