"""All that the viewer shows of one video."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from deva_ftio.core.label_map import LabelMap
from deva_ftio.core.names import name_of
from deva_ftio.core.tracks import Tracks
from deva_ftio.core.truth import Truth
from deva_ftio.io.frames import Frames
from deva_ftio.outputs.objects import VideoSummary
from deva_ftio.scoring.results import Scores
from deva_ftio.stages.outcome import Outcome


class Layer(NamedTuple):
    maps: Sequence[LabelMap | None]  # by frame; truth may be sparse
    names: Sequence[str | None]  # by label


class Mark(NamedTuple):
    """A frame that stands out in an object's lane."""

    frame: int
    name: str
    reason: str = ""


@dataclass(frozen=True)
class VideoView:
    name: str
    frames: Frames
    proposals: Tracks
    automatic: Outcome  # before the edits
    outcome: Outcome
    summary: VideoSummary
    method: str
    truth: Truth | None = None
    scores: Mapping[str, Scores] = field(default_factory=dict)  # by method
    compared: Mapping[str, Outcome] = field(default_factory=dict)  # by method
    doubtful: Sequence[Mark] = ()  # the most doubtful first
    edited: Sequence[Mark] = ()

    @cached_property
    def layers(self) -> dict[str, Layer]:
        names = [None, *map(name_of, range(1, self.proposals.count + 1))]
        layers = {"proposals": Layer(self.proposals.maps, names)}
        for key, outcome in {"result": self.outcome, **self.compared}.items():
            layers[key] = Layer(outcome.tracks.maps, names_by_id(outcome))
        if self.truth:
            annotated = dict(zip(self.truth.frame_indices, self.truth.tracks.maps, strict=True))
            layers["truth"] = Layer([annotated.get(t) for t in range(len(self.frames))], [])
        return layers


def names_by_id(outcome: Outcome) -> list[str | None]:
    return [outcome.names.of(label) if label else None for label in (0, *outcome.kept)]
