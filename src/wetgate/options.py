"""Turns what a user types, on the command line, in Python or in a settings file, into checked `Settings`."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from wetgate.errors import BadInput
from wetgate.kinds import DEFAULT, METHODS, Kind
from wetgate.models import PROVIDERS
from wetgate.record.job import models_hash
from wetgate.repair import Array, Box
from wetgate.settings import ALPHA, ARRAY, KeepOut, Override, Settings, Span, Tuning
from wetgate.settings_file import read_settings

BOTH = "both"
MOST_STRENGTH = 100
MOST_LISTED = 5
LARGEST_MODEL = 2**22  # bytes
CHOICES = {"only": (*(kind.traits.plural for kind in Kind), BOTH), "polarity": ("dark", "bright", BOTH)}
TUNING_KEYS = ("strength", *CHOICES)
SIDECAR_KEYS = ("infrared", "mask")

_SPAN = r"\s*(\d{1,18})\s*(?:[-\N{EN DASH}]\s*(\d{1,18})\s*)?"
_BOX = ",".join([r"\s*(\d{1,9})\s*"] * 4)


def settings_from(file: str | PathLike[str] | None = None, **options: Any) -> Settings:
    """Those of a TOML file, if any, under the options that are not None. Regions and cuts from both add up."""
    given = _checked({key: value for key, value in options.items() if value is not None}, Path())
    filed = {} if file is None else _filed(Path(file))
    merged = filed | given | {key: filed.get(key, ()) + given.get(key, ()) for key in ("keep_out", "cuts")}
    settings = Settings(
        Tuning(**{key: merged[key] for key in TUNING_KEYS if key in merged}),
        {slot: merged[slot] for slot in METHODS if merged.get(slot, DEFAULT) != DEFAULT},
        cuts=frozenset(merged["cuts"]),
        overrides=merged.get("range", ()),
        keep_out=merged["keep_out"],
        **{slot: merged[slot] for slot in (*SIDECAR_KEYS, "model") if slot in merged},
    )
    if settings.model:
        _check_suits(settings, settings.model)
    return settings


def span_from(value: Any) -> Span:
    """From "A-B", one number, or a pair."""
    text = "-".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
    match = re.fullmatch(_SPAN, text)
    if not match or int(match[1]) > int(match[2] or match[1]):
        raise BadInput(f"frames must be FIRST-LAST in rising order, such as 86400-86499, not {text!r}")
    return Span(int(match[1]), int(match[2] or match[1]))


def device_from(value: Any) -> str:
    return _chosen("device", value, PROVIDERS)


def fitted(settings: Settings, height: int, width: int) -> None:
    """Refuses a keep-out region that cannot have been meant for frames of this size."""
    for region in settings.keep_out:
        (tall, wide), box = region.box.shape, region.box
        if region.mask is not None and (tall, wide) != (height, width):
            raise BadInput(f"a keep-out mask is {wide}x{tall}, but the frames are {width}x{height}")
        if box.cut_to(Box(0, 0, height, width)).empty:
            raise BadInput(f"keep-out {box.left},{box.top},{wide},{tall} lies outside the {width}x{height} frames")


def warn_of_frames_outside(settings: Settings, reel: Span) -> None:
    """One file may serve several reels, so this is no error. More often, the frames were counted from 0 or 1."""
    named = [
        *(("cut", Span(cut, cut)) for cut in sorted(settings.cuts)),
        *(("range", each.frames) for each in settings.overrides),
        *(("keep-out on frames", each.frames) for each in settings.keep_out if each.frames),
    ]
    if outside := [f"{what} {span}" for what, span in named if not span.meets(reel)]:
        listed = ", ".join(outside[:MOST_LISTED]) + ", and more" * (len(outside) > MOST_LISTED)
        logging.getLogger("wetgate").warning("wetgate: outside the reel's frames %s, and so unused: %s", reel, listed)


def _filed(file: Path) -> dict[str, Any]:
    table = read_settings(file)
    try:
        return _checked(table, file.parent)
    except BadInput as error:
        raise BadInput(f"{file}: {error}") from error


def _checked(table: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    checked: dict[str, Any] = {}
    known = (*TUNING_KEYS, *METHODS, *SIDECAR_KEYS, "model", "cuts", "keep_out", "range")
    for key, value in _keyed(table, known).items():
        if key in TUNING_KEYS:
            checked[key] = _tuned(key, value)
        elif key in METHODS:
            checked[key] = _chosen(key, value, METHODS[key])
        elif key in SIDECAR_KEYS:
            checked[key] = _sidecar(key, value, folder)
        elif key == "model":
            checked[key] = _model(folder / Path(str(value)).expanduser())
        elif key == "cuts":
            checked[key] = tuple(_cut(each) for each in _several(value))
        elif key == "keep_out":
            checked[key] = tuple(_keep_out(each, folder) for each in ([value] if _is_box(value) else _several(value)))
        else:
            checked[key] = tuple(_override(each) for each in _several(value))
    return checked


def _keyed(table: Mapping[str, Any], known: tuple[str, ...]) -> dict[str, Any]:
    """A key may be spelled as its option is, with hyphens."""
    keyed = {key.lower().replace("-", "_"): value for key, value in table.items()}
    if len(keyed) < len(table):
        raise BadInput("a setting is given twice, in different spellings")
    for key in keyed:
        if key not in known:
            raise BadInput(f"{key!r} is not a setting here; choose from {', '.join(known)}")
    return keyed


def _several(value: Any) -> Any:
    listed = isinstance(value, list | tuple | set | frozenset | range) or getattr(value, "ndim", 0) == 1
    return value if listed else [value]


def _chosen(key: str, value: Any, choices: Iterable[str]) -> str:
    choice = str(value).strip().lower()
    if choice not in choices:
        raise BadInput(f"{key} must be one of {', '.join(choices)}, not {value!r}")
    return choice


def _tuned(key: str, value: Any) -> Any:
    if key in CHOICES:
        choice = _chosen(key, value, CHOICES[key])
        return None if choice == BOTH else choice
    with suppress(ValueError):
        if 0 <= (strength := float(str(value))) <= MOST_STRENGTH:
            return strength
    raise BadInput(f"strength must be a number from 0 to {MOST_STRENGTH}, such as 1.2, not {value!r}")


def _sidecar(key: str, value: Any, folder: Path) -> str:
    if not isinstance(value, str | PathLike):
        if not isinstance(value, Iterable) or getattr(value, "ndim", 2) < 2:
            raise BadInput(f"{key} must be a path, or arrays in Python, not {value!r}")
        return ARRAY
    if not str(value).strip():
        raise BadInput(f"{key} needs a path")
    if key == "infrared" and isinstance(value, str) and value.strip().lower() == ALPHA:
        return ALPHA
    return str((folder / Path(value).expanduser()).absolute())


def _model(path: Path) -> str:
    from wetgate.taught import model_from, model_text

    try:
        with path.open("rb") as file:
            return model_text(model_from(file.read(LARGEST_MODEL).decode("utf-8-sig", "replace")))
    except (OSError, BadInput) as error:
        raise BadInput(f"model {path}: {getattr(error, 'strerror', error)}") from error


def _check_suits(settings: Settings, text: str) -> None:
    """Refuses a model that was taught on another detector, and warns of one taught on other networks."""
    from wetgate.taught import Correction, model_from

    model = model_from(text)
    for kind, classifier in model.items():
        if classifier.detector != settings.finder(kind):
            raise BadInput(
                f"the model was taught on the {kind} detector {classifier.detector!r}, not {settings.finder(kind)!r}; "
                "use that one, or teach another model"
            )
    corrections = (each for each in model.values() if isinstance(each, Correction))
    if any(each.weights.any() and each.networks != (models_hash(),) for each in corrections):
        logging.getLogger("wetgate").warning(
            "wetgate: the model was taught on what another version of wetgate found, so it may correct this one "
            "wrongly; review the result, and teach a new model from it"
        )


def _cut(value: Any) -> int:
    if not re.fullmatch(r"\d{1,18}", str(value)):
        raise BadInput(f"cuts must be frame numbers, such as [86448, 86520], not {value!r}")
    return int(value)


def _override(table: Any) -> Override:
    changes = _keyed(table, ("frames", *TUNING_KEYS)) if isinstance(table, Mapping) else {}
    if "frames" not in changes:
        raise BadInput('each [[range]] needs its frames, such as frames = "86400-86499"')
    return Override(span_from(changes.pop("frames")), {key: _tuned(key, value) for key, value in changes.items()})


def _is_box(value: Any) -> bool:
    return _several(value) is value and len(value) > 0 and all(isinstance(each, Real) for each in value)


def _keep_out(value: Any, folder: Path) -> KeepOut:
    if isinstance(value, np.ndarray) and value.ndim == 2:
        return KeepOut(Box(0, 0, *value.shape), mask=value != 0)
    if isinstance(value, Box):  # a repair's, which starts with its top
        value = value.left, value.top, *value.shape[::-1]
    where, frames = ",".join(f"{each:g}" for each in value) if _is_box(value) else str(value), None
    if match := re.fullmatch(f"(.*)@({_SPAN})", where):
        where, frames = match[1].strip(), span_from(match[2])
    if match := re.fullmatch(_BOX, where):
        left, top, width, height = map(int, match.groups())
        if width and height:
            return KeepOut(Box(top, left, top + height, left + width), frames)
    path = (folder / Path(where).expanduser()) if where else folder
    if not path.is_file():
        raise BadInput(f"keep-out {str(value)!r} is neither X,Y,WIDTH,HEIGHT[@FIRST-LAST] nor a mask image")
    mask = _mask(path)
    return KeepOut(Box(0, 0, *mask.shape), frames, mask)


def _mask(path: Path) -> Array:
    """What is painted on a transparent layer, in any colour; otherwise what is nearer white than black."""
    data = np.fromfile(path, np.uint8)
    image = cv2.imdecode(data, cv2.IMREAD_UNCHANGED) if len(data) else None
    if image is None:
        raise BadInput(f"keep-out mask {path} cannot be read; save it as PNG or TIFF")
    layers = np.atleast_3d(image)
    painted = layers[..., 3] if layers.shape[2] == 4 and np.ptp(layers[..., 3]) else layers[..., :3].max(2)
    if not painted.any():
        raise BadInput(f"keep-out mask {path} is all black; paint white what must not be changed")
    return painted > painted.max() / 2
