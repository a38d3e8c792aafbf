"""TIFF, OpenEXR, PNG, JPEG and JPEG 2000, through OpenImageIO."""
