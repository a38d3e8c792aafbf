"""Turns what a user types, on the command line, in Python or in a settings file, into checked `Settings`."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

from wetgate.errors import BadInput
from wetgate.kinds import DEFAULT, METHODS, STRENGTHS, Kind
from wetgate.models.networks import PROVIDERS, models_hash
from wetgate.options.frames import span_from
from wetgate.options.keep_out import is_box, keep_out_from
from wetgate.options.settings_file import read_settings
from wetgate.settings import ALPHA, ARRAY, TRANSPORTS, Override, Settings, Tuning

ALL, BOTH = "all", "both"
MOST_STRENGTH = 100
LARGEST_MODEL = 2**22  # bytes
CHOICES = {"only": (*(kind.traits.plural for kind in Kind), ALL, BOTH), "polarity": ("dark", "bright", BOTH)}
TUNING_KEYS = ("strength", *STRENGTHS, "largest_dirt", *CHOICES)
SIDECAR_KEYS = ("infrared", "mask")


def settings_from(file: str | PathLike[str] | None = None, **options: Any) -> Settings:
    """Those of a TOML file, if any, under the options that are not None. Regions and cuts from both add up."""
    given = _checked({key: value for key, value in options.items() if value is not None}, Path())
    filed = {} if file is None else _filed(Path(file))
    merged = filed | given | {key: filed.get(key, ()) + given.get(key, ()) for key in ("keep_out", "cuts")}
    settings = Settings(
        Tuning().changed({key: merged[key] for key in TUNING_KEYS if key in merged}),
        {slot: merged[slot] for slot in METHODS if merged.get(slot, DEFAULT) != DEFAULT},
        cuts=frozenset(merged["cuts"]),
        overrides=merged.get("range", ()),
        keep_out=merged["keep_out"],
        **{slot: merged[slot] for slot in (*SIDECAR_KEYS, "model", "transport") if slot in merged},
    )
    if settings.model:
        _check_suits(settings, settings.model)
    return settings


def device_from(value: Any) -> str:
    return _chosen("device", value, PROVIDERS)


def _filed(file: Path) -> dict[str, Any]:
    table = read_settings(file)
    try:
        return _checked(table, file.parent)
    except BadInput as error:
        raise BadInput(f"{file}: {error}") from error


def _checked(table: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    checked: dict[str, Any] = {}
    known = (*TUNING_KEYS, *METHODS, *SIDECAR_KEYS, "model", "transport", "cuts", "keep_out", "range")
    for key, value in _keyed(table, known).items():
        if key in TUNING_KEYS:
            checked[key] = _tuned(key, value)
        elif key in METHODS:
            checked[key] = _chosen(key, value, METHODS[key])
        elif key in SIDECAR_KEYS:
            checked[key] = _sidecar(key, value, folder)
        elif key == "model":
            checked[key] = _model(folder / Path(str(value)).expanduser())
        elif key == "transport":
            checked[key] = _chosen(key, value, TRANSPORTS)
        elif key == "cuts":
            checked[key] = tuple(_cut(each) for each in _several(value))
        elif key == "keep_out":
            checked[key] = tuple(
                keep_out_from(each, folder) for each in ([value] if is_box(value) else _several(value))
            )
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
        return None if choice in (ALL, BOTH) else choice
    if key == "largest_dirt":
        if not re.fullmatch(r"any|0*[1-9]\d{0,8}", size := str(value).strip().lower()):
            raise BadInput(f"largest_dirt must be a whole number of pixels, such as 40, or any, not {value!r}")
        return None if size == "any" else int(size)
    with suppress(ValueError):
        if 0 <= (strength := float(str(value))) <= MOST_STRENGTH:
            return strength
    raise BadInput(f"{key} must be a number from 0 to {MOST_STRENGTH}, such as 1.2, not {value!r}")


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
    from wetgate.teaching.model import model_from, model_text

    try:
        with path.open("rb") as file:
            return model_text(model_from(file.read(LARGEST_MODEL).decode("utf-8-sig", "replace")))
    except (OSError, BadInput) as error:
        raise BadInput(f"model {path}: {getattr(error, 'strerror', error)}") from error


def _check_suits(settings: Settings, text: str) -> None:
    """Refuses a model that was taught on another detector, and warns of one taught on other networks."""
    from wetgate.teaching.correction import Correction
    from wetgate.teaching.model import model_from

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
