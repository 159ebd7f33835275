"""`run.json`: what made a result."""

import platform
from collections.abc import Mapping
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import cv2
import msgspec

from deva_ftio import __version__
from deva_ftio.core.errors import FtioError
from deva_ftio.io.cache import code_digest
from deva_ftio.outputs.jsons import write_json
from deva_ftio.pipeline.plan import Plan
from deva_ftio.pipeline.video_job import VideoResult, input_digests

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
        "inputs": {name: result.digests for name, result in results.items()},
        "failures": failures,
        "timings": {"seconds": seconds, "videos": {n: r.seconds for n, r in results.items()}},
    }
    write_json(path, record)


def has_settings(path: Path, plan: Plan) -> bool:
    """Whether the record is of a run of this code with these settings, the machine's aside."""
    try:
        record = msgspec.json.decode(path.read_bytes())
    except FileNotFoundError:
        return False
    ours = plan.settings.as_plain() | {key: record["config"].get(key) for key in _CHANGE_NOTHING}
    return (record["config"], record["code"]) == (ours, code_digest())


def describes(path: Path, plan: Plan) -> bool:
    """Whether the record is of a complete run of this code, with these settings and inputs."""
    try:
        return has_settings(path, plan) and msgspec.json.decode(path.read_bytes())["inputs"] == {
            video.name: input_digests(video, plan.source.fingerprint(video))
            for video in plan.dataset.videos
        }
    except (OSError, FtioError):
        return False
