"""Where and how networks run."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta

from deva_ftio.core.errors import FtioError

if TYPE_CHECKING:
    import torch

DeviceName = Annotated[str, Meta(pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")]


@dataclass(frozen=True)
class Hardware:
    device: str = "auto"  # or torch's name for one
    mixed_precision: bool = False

    def torch_device(self) -> "torch.device":
        import torch

        if self.device == "auto":
            return torch.device("cuda" if torch.cuda.is_available() else "cpu")
        device = torch.device(self.device)
        if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
            raise FtioError(f"device={self.device}, but torch sees no such GPU; try device=cpu.")
        return device
