"""Video in and out, with its sound, through PyAV."""
