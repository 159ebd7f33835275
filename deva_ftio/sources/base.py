"""What the pipeline asks of a source."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from deva_ftio.core.tracks import Tracks
from deva_ftio.io.cache import Cache
from deva_ftio.io.video import Video


class Source(ABC):
    """Gives a video's unlimited proposals. Making one is instant, and it pickles until used."""

    # A tracker runs in one process, a video at a time, and its proposals are evicted last.
    is_tracker: ClassVar[bool] = False

    @property
    def inputs(self) -> tuple[Path, ...]:
        """The user's files and folders that are read, and so may not be written to."""
        return ()

    def missing(self) -> list[str]:
        """All that the user must supply first, each with its remedy. Quick; fetches nothing."""
        return []

    def prepare(self, videos: Sequence[Video]) -> None:  # noqa: B027
        """Download what can be downloaded, and check what can be checked before long work."""

    def announce(self, videos: Sequence[Video]) -> None:  # noqa: B027
        """Log what tracking these videos, which are not in the cache, will cost."""

    @abstractmethod
    def fingerprint(self, video: Video) -> str:
        """A digest of all that the proposals depend on, by content and not by path."""

    @abstractmethod
    def proposals(self, video: Video) -> Tracks:
        """A label map for each of `video.frames`, of `video.frames.shape`."""

    def resumable_proposals(self, video: Video, checkpoints: Cache) -> Tracks:
        """`proposals`, from a source that can keep its progress for a run that is killed."""
        return self.proposals(video)
