"""Where networks run, and in which number format."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta

from deva_ftio.core.errors import FtioError

if TYPE_CHECKING:
    import torch

DeviceName = Annotated[str, Meta(pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")]
NumberFormat = Literal["float32", "bfloat16", "float16"]

# On a CPU and on MPS, torch raises a plain RuntimeError with one of these in its message.
_OUT_OF_MEMORY = ("out of memory", "can't allocate memory", "not enough memory", "bad_alloc")


@dataclass(frozen=True)
class Hardware:
    device: str = "auto"  # or torch's name for one
    mixed_precision: bool = False

    def torch_device(self) -> "torch.device":
        import torch

        if self.device == "auto":
            return torch.device("cuda" if torch.cuda.is_available() else "cpu")
        device = torch.device(self.device)
        is_absent = (device.type == "mps" and not torch.backends.mps.is_available()) or (
            device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count()
        )
        if is_absent:
            raise FtioError(f"device={self.device}, but torch sees no such GPU; try device=cpu.")
        return device

    def number_format(self, half: NumberFormat = "bfloat16") -> NumberFormat:
        """`half`, the 16-bit format that a network is made for, where it is allowed and native.

        Emulated, it would be slower than float32.
        """
        import torch

        device = self.torch_device()
        if device.type == "cuda":
            is_native = half == "float16" or torch.cuda.get_device_capability(device) >= (8, 0)
        else:
            has_bfloat16 = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
            is_native = half == "bfloat16" and has_bfloat16
        return half if self.mixed_precision and is_native else "float32"

    def dtype(self, half: NumberFormat = "bfloat16") -> "torch.dtype":
        import torch

        dtype: torch.dtype = getattr(torch, self.number_format(half))
        return dtype

    def autocast(self, half: NumberFormat = "bfloat16") -> AbstractContextManager[object]:
        """The context in which a network with float32 weights runs in `number_format`."""
        import torch

        if self.number_format(half) == "float32":
            return nullcontext()
        return torch.autocast(self.torch_device().type, self.dtype(half))


@contextmanager
def memory_errors() -> Iterator[None]:
    """Raise MemoryError when torch runs out of memory, so that only this video fails."""
    try:
        yield
    except RuntimeError as error:
        if any(words in str(error) for words in _OUT_OF_MEMORY):
            raise MemoryError(str(error)) from None
        raise
