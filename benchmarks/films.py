"""The generated film that `paths.py` times: one scene, at any size and in any state."""

import shutil
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import av
import cv2
import numpy as np
import OpenImageIO as oiio
from numpy.random import default_rng

from wetgate.array import Array
from wetgate.lab.simulation.actors import ball, figure
from wetgate.lab.simulation.backdrops import painted_set
from wetgate.lab.simulation.dirt import add_dirt
from wetgate.lab.simulation.film import Look, exposed
from wetgate.lab.simulation.scratches import add_scratches
from wetgate.lab.simulation.simulator import damage_size
from wetgate.lab.simulation.stock import Stock

LOOP = 8  # frames, after which the camera is back where it began. That is further than any repair looks.
SET = (960, 1280)

SIZES = {"tiny": (48, 64), "SD": (576, 720), "HD": (1080, 1920), "2K": (1556, 2048), "4K": (3112, 4096)}
DAMAGE = {"clean": (0, 0), "typical": (15, 2), "filthy": (500, 20)}  # specks and scratches on a frame
MOTION = {"still": (0, 0), "moving": (0.005, 0.1), "violent": (0.08, 3)}  # swing: a share of the width, and degrees
STILLS = {  # the type of the samples, and how they are stored
    "dpx": ("uint16", {"oiio:BitsPerSample": 10, "oiio:Endian": "big"}),
    "tif": ("uint16", {"compression": "none"}),
    "exr": ("half", {"compression": "zip"}),
    "png": ("uint8", {"png:compressionLevel": 1}),
    "jpg": ("uint8", {"compression": "jpeg:92"}),
}
VIDEOS = {
    "mkv": ("ffv1", "yuv422p10le", {"level": "3", "g": "1", "slices": "4"}),
    "mov": ("prores_aw", "yuv422p10le", {"profile": "3"}),
    "mp4": ("libx264", "yuv420p", {"crf": "16", "preset": "veryfast"}),
}


@dataclass(frozen=True)
class Film:
    size: str = "2K"
    damage: str = "typical"
    motion: str = "moving"
    grey: bool = False

    def reel(self, home: Path, suffix: str, count: int) -> Path:
        """A video, or a folder of links to the loop's frames. Each is made once."""
        folder = home / "-".join([self.size, self.damage, self.motion, "grey" if self.grey else "colour"])
        path = folder / (f"{count}.{suffix}" if suffix in VIDEOS else f"{count}-{suffix}")
        if not path.exists():
            partial = folder / f"partial-{path.name}"
            if suffix in VIDEOS:
                _write_video(partial, self.frames(home), count)
            else:
                loop = self._loop(home, folder / suffix)
                shutil.rmtree(partial, ignore_errors=True)
                partial.mkdir()
                for number, frame in enumerate(islice(cycle(loop), count)):
                    (partial / f"reel.{number:07}.{suffix}").hardlink_to(frame)
            partial.rename(path)
        return path

    def frames(self, home: Path) -> Array:
        """The loop, as (LOOP, h, w, channels) uint16."""
        paths = sorted(self.reel(home, "dpx", LOOP).iterdir())
        return np.stack([oiio.ImageBuf(str(path)).get_pixels(oiio.UINT16) for path in paths])

    def _loop(self, home: Path, folder: Path) -> list[Path]:
        paths = [folder / f"{number}.{folder.name}" for number in range(LOOP)]
        if not (folder / "whole").exists():
            folder.mkdir(parents=True, exist_ok=True)
            for path, frame in zip(paths, self._shot() if folder.name == "dpx" else self.frames(home), strict=True):
                _write_still(path, frame)
            (folder / "whole").touch()
        return paths

    def _shot(self) -> Array:
        """Each step has a seed of its own, so that every size shows the same scene with the same damage."""
        (height, width), (swing, roll) = SIZES[self.size], MOTION[self.motion]
        size, scenery = damage_size(width), painted_set(default_rng(0), SET)
        shot = np.empty((LOOP, height, width, 3), np.uint8)
        for frame, turn in zip(shot, 2 * np.pi * np.arange(LOOP) / LOOP, strict=True):
            camera = cv2.getRotationMatrix2D((0, 0), roll * np.sin(turn), 1.2 * width / SET[1])
            aim = np.array([width, height]) / 2 + swing * width * np.array([np.cos(turn), np.sin(turn) / 2])
            camera[:, 2] = aim - camera[:, :2] @ SET[::-1] / 2
            frame[:] = cv2.warpAffine(scenery, camera, (width, height), borderMode=cv2.BORDER_REFLECT)
        for seed, actor in enumerate((figure, figure, ball) if swing else ()):
            actor(default_rng(seed), shot, size**2)
        film, (specks, scratches) = exposed(default_rng(0), shot, Look(grey=self.grey)), DAMAGE[self.damage]
        add_scratches(default_rng(0), film, scratches, size)
        add_dirt(default_rng(0), Stock(), film, specks, size)
        return film


def _write_still(path: Path, frame: Array) -> None:
    kind, attributes = STILLS[path.suffix[1:]]
    image = oiio.ImageBuf(frame)
    for name, value in attributes.items():
        image.specmod().attribute(name, value)
    if not image.write(str(path), kind):
        raise OSError(image.geterror())


def _write_video(path: Path, loop: Array, count: int) -> None:
    codec, samples, options = VIDEOS[path.suffix[1:]]
    with av.open(str(path), "w") as video:
        stream = video.add_stream(codec, 24, options)
        stream.height, stream.width, stream.pix_fmt = *loop.shape[1:3], samples
        for frame in islice(cycle(loop), count):
            video.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb48le")))
        video.mux(stream.encode())
