"""`run.json`: what made a result."""

import platform
from collections.abc import Mapping
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import cv2
import msgspec

from deva_ftio import __version__
from deva_ftio.core.errors import FtioError
from deva_ftio.io.cache import code_digest
from deva_ftio.outputs.jsons import write_json
from deva_ftio.pipeline.plan import Plan
from deva_ftio.pipeline.video_job import VideoResult
from deva_ftio.pipeline.video_work import input_digests

RECORD = "run.json"

_CHANGE_NOTHING = ("out", "workers", "cache", "cache_gigabytes", "ray")
_LIBRARIES = ("numpy", "scipy", "pillow", "scikit-image", "av", "hydra-core")
_NETWORK_LIBRARIES = ("torch", "transformers", "deva", "pulp")


def write_record(
    path: Path,
    plan: Plan,
    results: Mapping[str, VideoResult],
    failures: Mapping[str, str],
    seconds: float,
) -> None:
    versions = {
        "deva-ftio": __version__,
        "python": platform.python_version(),
        "opencv": cv2.__version__,
    }
    for library in _LIBRARIES + _NETWORK_LIBRARIES * plan.settings.runs_a_network:
        with suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    record = {
        "config": plan.settings,
        "versions": versions,
        "code": code_digest(),
        "inputs": {name: result.inputs for name, result in results.items()},
        "results": {name: result.digest for name, result in results.items()},
        "failures": failures,
        "timings": {"seconds": seconds, "videos": {n: r.seconds for n, r in results.items()}},
    }
    write_json(path, record)


def read_record(path: Path) -> dict[str, Any]:
    """The record if this code wrote it, and otherwise nothing."""
    try:
        record = msgspec.json.decode(path.read_bytes(), type=dict[str, Any])
    except (FileNotFoundError, msgspec.DecodeError):
        return {}
    return record if record.get("code") == code_digest() else {}


def has_settings(record: dict[str, Any], plan: Plan) -> bool:
    """Whether the record is of a run with these settings, wherever and however fast it ran."""
    config = record.get("config", {})
    return config == plan.settings.as_plain() | {key: config.get(key) for key in _CHANGE_NOTHING}


def describes(record: dict[str, Any], plan: Plan) -> bool:
    """Whether the record is of a complete run with these settings and inputs."""
    if not has_settings(record, plan) or plan.settings.has_steps_beyond_the_method:
        return False  # the files that those steps read are not in the record
    try:
        return record["inputs"] == {
            video.name: input_digests(video, plan.source.fingerprint(video))
            for video in plan.dataset.videos
        }
    except (OSError, FtioError):
        return False
