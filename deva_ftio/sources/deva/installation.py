"""Finding DEVA's code and weights, without importing it."""

import sys
from importlib.util import find_spec
from pathlib import Path

from deva_ftio.core.digests import digest_of_files
from deva_ftio.core.errors import missing_extra
from deva_ftio.io.downloads import download

REPOSITORY = "https://github.com/hkchengrex/Tracking-Anything-with-DEVA"
WEIGHTS_NAME = "DEVA-propagation.pth"
WEIGHTS_URL = f"{REPOSITORY}/releases/download/v1.0/{WEIGHTS_NAME}"
DETECTIONS_URL = "https://drive.google.com/drive/folders/1iBJBoKZAFaNYM_6uwBR0Vvc6q0nHXbFR"
THIRD_PARTY = Path(__file__).parents[3] / "third_party"


def package_folder() -> Path | None:
    """The `deva` package: the one that Python finds, or else a checkout's in `third_party`."""
    spec = find_spec("deva")
    importable = map(Path, (spec and spec.submodule_search_locations) or ())
    for folder in (*importable, *sorted(THIRD_PARTY.glob("*/deva"))):
        if (folder / "inference" / "inference_core.py").is_file():
            return folder
    return None


def missing() -> list[str]:
    if package_folder():
        return missing_extra("deva-core", "torch", "pulp")
    return [
        'DEVA is not installed: in the checkout, run pip install ".[deva]" '
        "(docs/deva.md has a lighter way, for servers)"
    ]


def make_importable() -> None:
    folder = package_folder()
    if folder and folder.is_relative_to(THIRD_PARTY) and str(folder.parent) not in sys.path:
        sys.path.insert(0, str(folder.parent))


def code_digest() -> str:
    """A digest of DEVA's tracking code, since a checkout may be edited or at another commit."""
    folder = package_folder()
    files = [*folder.glob("inference/*.py"), *folder.glob("model/*.py")] if folder else []
    return digest_of_files(sorted(files))


def default_weights() -> Path:
    """The published weights: from `third_party` if they are there, and else downloaded once."""
    for pattern in (WEIGHTS_NAME, f"*/saves/{WEIGHTS_NAME}"):
        if found := sorted(THIRD_PARTY.glob(pattern)):
            return found[0]
    return download(WEIGHTS_URL, remedy="fetch it another way and add source.weights=FILE.")
