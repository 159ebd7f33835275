"""The model file: the parent network and the selectors, in half precision."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from deva_ftio.core.errors import FtioError
from deva_ftio.guidance.one_shot.parent import ParentNetwork
from deva_ftio.guidance.pca import PCA
from deva_ftio.guidance.ranking.bubblenets import VARIANTS, BubbleNet
from deva_ftio.guidance.ranking.selectors import Selectors
from deva_ftio.guidance.settings import TrainingSettings
from deva_ftio.networks.backbone import STAGE_CHANNELS

SHIPPED = Path(__file__).with_name("model") / "guide.safetensors"


@dataclass(frozen=True)
class Provenance:
    videos: dict[str, str]  # those that it saw: the digest of each one's frames, by name
    training: TrainingSettings


@dataclass(frozen=True)
class Model:
    parent: ParentNetwork
    selectors: Selectors
    provenance: Provenance

    def to_bytes(self) -> bytes:
        selectors = self.selectors
        groups = {
            "parent": {str(index): one for index, one in enumerate(self.parent.tensors())},
            "blend": {"weights": torch.from_numpy(selectors.blend)},
            "components": vars(selectors.components) if selectors.components else {},
            **{name: network.state_dict() for name, network in selectors.networks.items()},
        }
        tensors = {
            f"{group}/{name}": tensor.cpu().half().contiguous()
            for group, members in groups.items()
            for name, tensor in members.items()
        }
        metadata = {"provenance": msgspec.json.encode(self.provenance).decode()}
        return safetensors.torch.save(tensors, metadata)

    @classmethod
    def load(cls, path: Path | None = None) -> "Model":
        """The model in `path`, or the one that is shipped."""
        try:
            return cls._read(path or SHIPPED)
        except (
            OSError,
            SafetensorError,
            LookupError,
            TypeError,
            ValueError,
            RuntimeError,
        ) as error:
            raise FtioError(
                f"{path or SHIPPED} cannot be read as a model ({error}); "
                "give the guide.safetensors that action=train wrote."
            ) from None

    @classmethod
    def _read(cls, path: Path) -> "Model":
        groups: dict[str, dict[str, Tensor]] = {}
        with safe_open(path, "pt") as file:
            provenance = msgspec.json.decode(file.metadata()["provenance"], type=Provenance)
            for key in file.keys():  # noqa: SIM118
                group, name = key.split("/")
                groups.setdefault(group, {})[name] = file.get_tensor(key).float()
        components = PCA(**groups["components"]) if "components" in groups else None
        width = components.axes.shape[1] if components else STAGE_CHANNELS[-1]
        networks: dict[str, BubbleNet] = {}
        for variant in provenance.training.variants:
            with torch.device("meta"):  # draws no random weights
                networks[variant] = BubbleNet(VARIANTS[variant], width).eval()
            networks[variant].load_state_dict(groups[variant], assign=True)
        parent = [groups["parent"][str(index)] for index in range(1 + 2 * len(STAGE_CHANNELS))]
        selectors = Selectors(groups["blend"]["weights"].double().numpy(), components, networks)
        return cls(ParentNetwork.from_tensors(parent), selectors, provenance)
