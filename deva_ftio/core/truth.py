"""The annotations that a result is scored against."""

from dataclasses import dataclass, field
from typing import Literal

from deva_ftio.core.tracks import Tracks

Task = Literal["unsupervised", "semi-supervised"]


@dataclass(frozen=True)
class Truth:
    """Annotations of some or all frames of a video, at the input's size."""

    tracks: Tracks  # a label map for each annotated frame
    frame_indices: tuple[int, ...]  # the frames that those are
    objects: dict[int, int]  # for each id that is scored, its label in `tracks`
    void: int | None = None  # the label of pixels that are not to be judged
    # By id, the whole masks of objects that others hide in `tracks`, as a hand hides its person.
    overlapped: dict[int, Tracks] = field(default_factory=dict)
    # By id, the frames of objects that are annotated on only some of `frame_indices`.
    object_frames: dict[int, tuple[int, ...]] = field(default_factory=dict)
    # Whether, in the semi-supervised task, an object counts only from the frame where it enters.
    counts_from_entry: bool = True
    folder_ids: dict[str, int] = field(default_factory=dict)  # by name, if each has a folder

    def object_tracks(self) -> Tracks:
        """The objects without the void, labelled from 1 in the order of their ids."""
        labels = [label for label in self.objects.values() if label <= self.tracks.count]
        return self.tracks.keep(labels)
