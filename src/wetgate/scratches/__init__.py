"""Line scratches: damage that runs down the film for many frames."""
