"""Where SAM 2's weights are, and what its results depend on."""

from deva_ftio.core.digests import digest_of
from deva_ftio.core.errors import missing_extra
from deva_ftio.networks.hardware import Hardware
from deva_ftio.networks.hub import Weights
from deva_ftio.networks.sam2.settings import NetworkSettings

_REVISION = 5  # raise it when the same weights and settings give other masks


def weights_of(settings: NetworkSettings) -> Weights:
    return Weights(settings.weights, "SAM 2", NetworkSettings().weights)


def missing(settings: NetworkSettings) -> list[str]:
    """All that the user must supply first, each with its remedy. Fetches nothing."""
    extra = missing_extra("sam2", "torch", "torchvision", "transformers")
    return extra + weights_of(settings).missing()


def fingerprint_on(settings: NetworkSettings, hardware: Hardware) -> str:
    """A digest of the settings and of the weights, which it downloads if need be.

    The kind of device counts too, since it settles the settings that are "auto".
    """
    plain = settings.as_plain() | {"weights": weights_of(settings).digest()}
    return digest_of(_REVISION, plain, hardware.torch_device().type, hardware.number_format())
