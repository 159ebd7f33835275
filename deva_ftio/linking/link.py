"""Mend the tracks of a video and rank them."""

from collections.abc import Collection
from dataclasses import dataclass

from deva_ftio.data.frames import Pictures
from deva_ftio.data.tracks import Tracks
from deva_ftio.linking.settings import LinkingSettings


@dataclass(frozen=True)
class Join:
    part: int
    whole: int
    rule: str
    reason: str


@dataclass(frozen=True)
class Linked:
    tracks: Tracks
    saliency: tuple[float, ...]
    joins: tuple[Join, ...]


def link(
    tracks: Tracks,
    pictures: Pictures,
    settings: LinkingSettings = LinkingSettings(),
    *,
    cuts: Collection[int] = (),
) -> Linked:
    return Linked(tracks, tuple(map(float, tracks.volumes)), ())
