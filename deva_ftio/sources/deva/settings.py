"""DEVA's inference options, under the names and with the defaults of its evaluation script."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from deva_ftio.core.errors import FtioError
from deva_ftio.core.limits import MAX_SIDE
from deva_ftio.core.settings import Count, Natural, Settings
from deva_ftio.networks.sam2.settings import DetectorSettings

CountOrAll = Annotated[int, Meta(ge=-1)]  # upstream writes "no limit" as -1


class DevaSettings(Settings, frozen=True, tag_field="name", tag="deva"):
    """`docs/deva.md` explains each."""

    detections: Path | None = None  # a folder or a zip; upstream's --mask_path
    json_path: Path | None = None  # a pred.json that is not with the detections
    weights: Path | None = None  # upstream's --model; None finds or downloads them
    detect: bool = False  # on DAVIS, let SAM 2 make the detections, as it does for other videos
    detector: DetectorSettings = DetectorSettings()

    temporal_setting: Literal["semionline", "online"] = "semionline"
    detection_every: Count = 5
    num_voting_frames: Count = 3
    solver: Literal["cbc"] = "cbc"  # solvers break the vote's ties differently, so it is recorded
    max_missed_detection_count: Natural = 5
    max_num_objects: CountOrAll = -1
    size: Annotated[int, Meta(ge=-1, le=MAX_SIDE)] = 480  # the shorter side; -1 is the frames' own
    chunk_size: CountOrAll | Literal["auto"] = "auto"  # upstream's 4, or 32 in mixed precision

    mem_every: Count = 5
    top_k: Count = 30
    disable_long_term: bool = False
    max_mid_term_frames: Count = 10
    min_mid_term_frames: Annotated[int, Meta(ge=2)] = 5
    max_long_term_elements: Count = 10_000
    num_prototypes: Count = 128

    key_dim: Count = 64
    value_dim: Count = 512
    pix_feat_dim: Count = 512

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.detect and self.detections:
            raise FtioError("source.detect=true replaces source.detections; give one of them.")
        if self.json_path and not self.detections:
            raise FtioError("source.json_path describes detections; add source.detections=DIR.")
        voters = min(self.num_voting_frames, self.detection_every)
        if self.temporal_setting == "semionline" and voters < 2:
            raise FtioError(
                "A vote of one frame chooses nothing; raise source.num_voting_frames and "
                "source.detection_every to 2 or more, or add source.temporal_setting=online."
            )
        for larger, smaller in (
            ("max_mid_term_frames", "min_mid_term_frames"),
            ("max_long_term_elements", "num_prototypes"),
        ):
            if getattr(self, larger) <= getattr(self, smaller):
                raise FtioError(f"source.{larger} must be more than source.{smaller}.")
