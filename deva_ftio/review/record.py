"""A run's settings, as its `run.json` gives them, perhaps from another place or release."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

import msgspec

from deva_ftio import __version__
from deva_ftio.core.errors import FtioError
from deva_ftio.core.settings import Settings, checked, field_types
from deva_ftio.pipeline.record import RECORD
from deva_ftio.pipeline.settings import RunSettings
from deva_ftio.review.settings import ReviewSettings


class Record(msgspec.Struct, frozen=True):
    config: dict[str, Any]
    versions: dict[str, str]
    inputs: dict[str, dict[str, str]]  # by video that finished, the digests of its inputs
    failures: dict[str, str]
    timings: dict[str, Any]

    @property
    def is_of_this_release(self) -> bool:
        # 0.1 had no edits, and recorded the installed version even when it ran from a checkout.
        return self.versions.get("deva-ftio") == __version__ and "edits" in self.config


def load_record(out: Path) -> Record:
    try:
        return msgspec.json.decode((out / RECORD).read_bytes(), type=Record)
    except (FileNotFoundError, NotADirectoryError):
        raise FtioError(
            f"{out} has no {RECORD}; give the folder that a run wrote its results to or, for a "
            "sweep, that of one job."
        ) from None
    except msgspec.DecodeError as error:
        raise FtioError(
            f"{out / RECORD} is not the record of a deva-ftio run ({error}); run it again."
        ) from None


def run_settings(record: Record, review: ReviewSettings) -> RunSettings:
    """The run's settings, with its folder and inputs where they are now."""
    config = _known_keys(record.config, RunSettings)
    if not record.is_of_this_release and config["source"]["name"] == "sam2":
        config["source"] = {"name": "sam2"}  # it is never run, and its keys have changed
    dataset, source, old_out = config["dataset"], config["source"], config["out"]
    for holder, key in ((config, "edits"), (source, "path")):
        if old_out and review.out and Path(holder.get(key) or "").is_relative_to(old_out):
            holder[key] = review.out / Path(holder[key]).relative_to(old_out)
    config |= {"out": review.out, "ray": None}
    config |= {key: value for key in ("cache", "device") if (value := getattr(review, key))}
    _find_inputs(dataset, source, review)
    return checked(config, RunSettings)


def _find_inputs(dataset: dict[str, Any], source: dict[str, Any], review: ReviewSettings) -> None:
    places = {
        "video": (dataset, "root" if "root" in dataset else "path"),
        "truth": (dataset, "truth"),
        "proposals": (source, "path"),
    }
    for override, (holder, key) in places.items():
        if given := getattr(review, override):
            holder[key] = given
        is_source = holder is source
        if (
            holder.get(key)
            and not Path(holder[key]).exists()
            and not (is_source and review.from_masks)
        ):
            otherwise = "\nOr add from_masks=true, to start from the run's masks." * is_source
            raise FtioError(
                f"The run's {override} cannot be found at {holder[key]}; put it back, or say "
                f"where it is now: {review_command(review, f'{override}=NEW_PATH')}{otherwise}"
            )


def review_command(review: ReviewSettings, *more: str) -> str:
    """The present command, with `more` overrides."""
    moved = ("video", "truth", "proposals", "cache")
    keys = [key for key in moved if not any(one.startswith(f"{key}=") for one in more)]
    given = [f"{key}={path}" for key in keys if (path := getattr(review, key))]
    return shlex.join(["deva-ftio-review", str(review.out), *given, *more])


def _known_keys(config: Mapping[str, Any], schema: type[Settings]) -> dict[str, Any]:
    """Without the keys that only other releases have."""
    known = {"name": config["name"]} if schema.__struct_config__.tag else {}
    for key, annotation in field_types(schema).items():
        if key not in config:
            continue
        known[key] = value = config[key]
        for option in get_args(annotation) or (annotation,):
            is_settings = isinstance(option, type(Settings)) and isinstance(value, dict)
            if is_settings and option.__struct_config__.tag in (None, value.get("name")):
                known[key] = _known_keys(value, option)
    return known
