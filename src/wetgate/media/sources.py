"""Opens whatever IN names."""

from __future__ import annotations

from pathlib import Path

from wetgate.errors import BadInput
from wetgate.media import naming
from wetgate.media.reel import Reel
from wetgate.media.sequence import FileReel


def open_reel(path: Path, *, as_stills: bool = False, progressive: bool = False) -> Reel:
    """A folder of frames, a pattern, a still or a video.

    `as_stills` reads a video's frames as the PNG files that they will become. `progressive` takes the user's word that
    a video has whole frames, where it would otherwise be examined for fields.
    """
    try:
        if path.is_dir():
            return FileReel(path, *naming.in_folder(path))
        if not path.exists() and naming.PLACEHOLDER.search(path.name):
            return FileReel(path.parent, naming.matching(path))
        if not path.is_file():
            raise BadInput(f"{path} is not a file or a folder" if path.exists() else f"{path} does not exist")
    except OSError as error:
        raise BadInput(f"{error.filename}: {error.strerror}") from error
    if naming.is_still(path):
        return FileReel(path.parent, {naming.number_of(path): path.name})
    from wetgate.media.video import VideoReel

    return VideoReel(path, as_stills=as_stills, progressive=progressive)
