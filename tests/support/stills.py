"""Image files for the tests, written and read by OpenImageIO alone."""

import struct

import numpy as np
import OpenImageIO as oiio

PROFILE = np.frombuffer(
    (152).to_bytes(4) + bytes(4) + b"\x02\x10\0\0mntrRGB XYZ " + bytes(12) + b"acsp" + bytes(28)
    + bytes.fromhex("0000f6d6000100000000d32d") + bytes(48) + bytes(4) + bytes(range(20)), np.uint8,
)  # fmt: skip
_TYPES = {"ICCProfile": f"uint8[{len(PROFILE)}]", "FramesPerSecond": "rational", "smpte:TimeCode": "timecode"}


def page(pixels, kind=None, names=None, window=None, **attributes):
    """`window` is the left and top of the pixels, then the width and height of the whole frame."""
    height, width, channels = pixels.shape
    spec = oiio.ImageSpec(width, height, channels, kind or pixels.dtype.name.replace("float32", "float"))
    if names:
        spec.channelnames, spec.channelformats = tuple(names), tuple(map(oiio.TypeDesc, names.values()))
    if window:
        spec.x, spec.y, spec.full_width, spec.full_height = window
    for key, value in {"oiio:UnassociatedAlpha": 1, **attributes}.items():
        spec.attribute(key, *([_TYPES[key], value] if key in _TYPES else [value]))
    return spec, np.ascontiguousarray(pixels)


def write_pages(path, *pages):
    path.parent.mkdir(exist_ok=True)
    file, specs = oiio.ImageOutput.create(str(path)), tuple(spec for spec, _ in pages)
    assert file.open(str(path), specs if pages[1:] else specs[0])
    for place, (spec, pixels) in enumerate(pages):
        assert not place or file.open(str(path), spec, "AppendSubimage")
        assert file.write_image(pixels)
    file.close()
    return path


def write(path, pixels, kind=None, pages=1, **options):
    return write_pages(path, *(page(pixels[::-1] if place else pixels, kind, **options) for place in range(pages)))


def retag(path, tag, old, new):
    """Changes a short TIFF tag on every page, and no sample."""
    old, new = (struct.pack("<HHII", tag, 3, 1, value) for value in (old, new))
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new))
    return path


def read(path):
    """Each page's pixels and attributes."""
    config = oiio.ImageSpec()
    config.attribute("oiio:UnassociatedAlpha", 1)
    file, pages = oiio.ImageInput.open(str(path), config), []
    while file.seek_subimage(len(pages), 0):
        spec = file.spec()
        attributes = {each.name: str(each.value) for each in spec.extra_attribs}
        attributes["channels"] = str(
            (spec.channelnames, spec.format, spec.channelformats, str(spec.roi), str(spec.roi_full))
        )
        pages.append((file.read_image(len(pages), 0, 0, spec.nchannels, spec.format), attributes))
    return pages
