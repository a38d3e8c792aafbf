"""Opens whatever IN names."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from wetgate.errors import BadInput
from wetgate.media import naming
from wetgate.media.reel import Reel
from wetgate.media.sequence import FileReel


def open_reel(
    path: Path,
    *,
    threads: int = 1,
    for_video: bool = False,
    progressive: bool = False,
    upright: bool = True,
    format_1: bool = False,
    still_suffix: str = "",
) -> Reel:
    """A folder of frames, a pattern, a still or a video.

    Frames are read as what they will be written as, so that the record describes the output: planes if `for_video`,
    otherwise files. `progressive` takes the user's word that a video has whole frames, and does not examine it.
    Unless `upright`, a video is not turned as a player would turn it. Planes never are.
    `format_1` gives the numbers and samples that a record of that format was made from. `still_suffix` is that of
    OUT, if it is a still: a JPEG becomes a TIFF if that asks for one, and otherwise a PNG.
    """
    files = partial(FileReel, as_planes=for_video, format_1=format_1, still_suffix=still_suffix)
    try:
        if path.is_dir():
            return files(path, *naming.in_folder(path, format_1))
        if not path.exists() and naming.PLACEHOLDER.search(path.name):
            return files(path.parent, *naming.matching(path, format_1))
        if not path.is_file():
            raise BadInput(f"{path} is not a file or a folder" if path.exists() else f"{path} does not exist")
    except OSError as error:
        raise BadInput(f"{error.filename}: {error.strerror}") from error
    if naming.is_still(path):
        return files(path.parent, {naming.number_of(path): path.name})
    from wetgate.media.video.reel import VideoReel

    return VideoReel(
        path, threads=threads, as_stills=not for_video, upright=upright, progressive=progressive, format_1=format_1
    )
