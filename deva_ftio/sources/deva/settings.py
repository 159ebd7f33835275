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
    detections: Path | None = None  # a folder or zip of an image model's segments
    json_path: Path | None = None  # a pred.json that is not with the detections
    weights: Path | None = None  # DEVA's checkpoint; null finds or downloads the published one
    detect: bool = False  # on DAVIS, let SAM 2 make the detections, as it does for other videos
    detector: DetectorSettings = DetectorSettings()

    # semionline votes among several frames' detections; online takes one frame's as they are
    temporal_setting: Literal["semionline", "online"] = "semionline"
    detection_every: Count = 5  # frames from one merge of detections to the next
    num_voting_frames: Count = 3  # frames in a vote
    solver: Literal["cbc"] = "cbc"  # solvers break the vote's ties differently, so it is recorded
    # a track is deleted once it goes unmatched more often than this in a row
    max_missed_detection_count: Natural = 5
    # a frame's detections are ignored if they and the current tracks are more; -1 is no limit
    max_num_objects: CountOrAll = -1
    # the shorter side that the network sees; -1 is the frames' own
    size: Annotated[int, Meta(ge=-1, le=MAX_SIDE)] = 480
    # objects in a batch; auto is DEVA's 4, or 32 in mixed precision, and -1 is all
    chunk_size: CountOrAll | Literal["auto"] = "auto"

    mem_every: Count = 5  # frames between writes to memory
    top_k: Count = 30  # memory elements that a pixel reads
    disable_long_term: bool = False  # keep all memory uncompressed
    max_mid_term_frames: Count = 10  # frames in working memory before it is compressed
    min_mid_term_frames: Annotated[int, Meta(ge=2)] = 5  # frames in it after it is compressed
    max_long_term_elements: Count = 10_000  # the size of long-term memory
    num_prototypes: Count = 128  # elements that each compression adds to long-term memory

    key_dim: Count = 64  # the width of the checkpoint's keys
    value_dim: Count = 512  # the width of its values
    pix_feat_dim: Count = 512  # the width of its pixel features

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
