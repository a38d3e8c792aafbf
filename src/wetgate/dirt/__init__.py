"""The default for dirt, which is damage that lasts for one frame. Start at `detector` and `remover`."""
