"""Opens whatever IN names."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from wetgate.errors import BadInput
from wetgate.media import naming
from wetgate.media.outputs import Form
from wetgate.media.reel import Reel, span_of
from wetgate.media.sequence import FileReel
from wetgate.settings import Span


def open_for(out: Path, path: Path, frames: Span | None, threads: int, progressive: bool) -> tuple[Reel, Sequence[int]]:
    """The reel, read as it will be written to `out`, and the numbers of its frames among these."""
    form = Form.of(out)
    suffix = out.suffix if form is Form.STILL else ""
    reel = open_reel(path, threads=threads, for_video=form.is_video, progressive=progressive, still_suffix=suffix)
    if not (numbers := reel.within(frames)):
        raise BadInput(f"{path} has frames {span_of(reel.numbers)}, none of {frames}")
    if suffix and (len(numbers) > 1 or suffix.lower() != Path(reel.name(numbers[0])).suffix.lower()):
        raise BadInput(f"{out.name} can only be made from one {suffix} still; name a folder or a video")
    return reel, numbers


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
