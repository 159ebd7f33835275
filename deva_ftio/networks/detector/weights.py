"""Where the detector's weights are, which classes it knows, and what its results depend on."""

import json
from collections.abc import Sequence
from difflib import get_close_matches

from deva_ftio.core.digests import digest_of
from deva_ftio.core.errors import missing_extra, refuse_if
from deva_ftio.networks.detector.settings import DetectorSettings
from deva_ftio.networks.hardware import Hardware
from deva_ftio.networks.hub import Weights

_REVISION = 1  # raise it when the same weights and settings give other detections
_FILES = ("config.json", "preprocessor_config.json", "model.safetensors")
_NO_CLASS = "N/A"  # how COCO's detectors name the ids that COCO leaves unused


def weights_of(settings: DetectorSettings) -> Weights:
    return Weights(settings.weights, "The detector", DetectorSettings().weights, _FILES)


def missing(settings: DetectorSettings) -> list[str]:
    """All that the user must supply first, each with its remedy. Fetches nothing."""
    extra = missing_extra("sam2", "torch", "torchvision", "transformers", "timm")
    return extra + weights_of(settings).missing()


def fingerprint_on(settings: DetectorSettings, hardware: Hardware) -> str:
    """A digest of the settings, the weights by content and the number format."""
    plain = settings.as_plain() | {"weights": weights_of(settings).digest()}
    return digest_of(_REVISION, plain, hardware.number_format())


def class_names(settings: DetectorSettings) -> tuple[str, ...]:
    """The name of each column of `Detections.probabilities`. The network is not loaded."""
    with weights_of(settings).loading() as folder:
        names = json.loads((folder / "config.json").read_bytes())["id2label"]
        return tuple(str(names[str(index)]) for index in range(len(names)))


def known_classes(wanted: Sequence[str], settings: DetectorSettings) -> tuple[str, ...]:
    """`wanted` as the detector spells them; case, `_` and `-` do not matter.

    Raises an `FtioError` with the nearest names for any that the detector lacks.
    """
    known = {_plain(name): name for name in class_names(settings) if name != _NO_CLASS}
    refuse_if([_unknown(name, known) for name in wanted if _plain(name) not in known])
    return tuple(known[_plain(name)] for name in wanted)


def _plain(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").replace("-", " ").split())


def _unknown(name: str, known: dict[str, str]) -> str:
    nearest = get_close_matches(_plain(name), known, cutoff=0.5)
    remedy = "the nearest are" if nearest else "its classes are"
    names = ", ".join(known[plain] for plain in nearest or sorted(known))
    return f"selection.classes has {name!r}, which the detector does not know; {remedy} {names}."
