"""Where SAM 2's weights are, and what its results depend on."""

import re
from pathlib import Path

from deva_ftio.core.digests import digest_of, digest_of_files
from deva_ftio.core.errors import FtioError, missing_extra, refuse_if
from deva_ftio.networks.hardware import Hardware
from deva_ftio.networks.sam2.settings import NetworkSettings

_FILES = ("config.json", "model.safetensors")
_REMEDY = f"give a hub name such as {NetworkSettings().weights}, or a folder with its files"


def missing(settings: NetworkSettings) -> list[str]:
    """All that the user must supply first, each with its remedy. Fetches nothing."""
    extra = missing_extra("sam2", "torch", "torchvision", "transformers")
    return extra + _missing_files(settings.weights)


def fingerprint(settings: NetworkSettings) -> str:
    """A digest of the settings, with the weights by content. Downloads them if need be."""
    folder = weights_folder(settings.weights)
    weights = digest_of_files(folder / name for name in _FILES)
    return digest_of(settings.as_plain() | {"weights": weights})


def number_format(hardware: Hardware) -> str:
    """bfloat16 where it is allowed and native; emulated, it is slower than float32."""
    import torch

    device = hardware.torch_device()
    if device.type == "cuda":
        is_native = torch.cuda.get_device_capability(device) >= (8, 0)
    else:
        is_native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return "bfloat16" if hardware.mixed_precision and is_native else "float32"


def local_folder(weights: str) -> Path | None:
    """The folder that `weights` names, or None if it is a hub name."""
    path = Path(weights).expanduser()
    is_hub_name = re.fullmatch(r"\w[\w.-]*/[\w.-]+", weights, re.ASCII) and not path.exists()
    return None if is_hub_name else path.absolute()


def weights_folder(weights: str) -> Path:
    """The user's folder, or the hub's copy, which is fetched once and then never checked."""
    refuse_if(_missing_files(weights))
    return local_folder(weights) or _download(weights)


def _missing_files(weights: str) -> list[str]:
    folder = local_folder(weights)
    absent = [name for name in _FILES if folder and not (folder / name).is_file()]
    return [f"SAM 2's weights, {folder}, lack {' and '.join(absent)}; {_REMEDY}"] if absent else []


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        files = [try_to_load_from_cache(name, file) for file in _FILES]
        if not all(isinstance(file, str) for file in files):
            files = [hf_hub_download(name, file) for file in _FILES]
    except Exception as error:  # the hub and its HTTP client each have their own
        reason = str(error).strip().partition("\n")[0]
        raise FtioError(
            f"SAM 2's weights, {name}, are not a folder and could not be downloaded ({reason}); "
            f"check the connection, or {_REMEDY}."
        ) from None
    return Path(str(files[0])).parent


def fingerprint_on(settings: NetworkSettings, hardware: Hardware) -> str:
    """With the device, which settles the settings that are "auto", and its number format."""
    return digest_of(fingerprint(settings), hardware.torch_device().type, number_format(hardware))
