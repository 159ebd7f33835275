"""What the actions of `deva-ftio-guide` share."""

from dataclasses import dataclass

from deva_ftio.cli.guide.settings import GuideSettings
from deva_ftio.core.tracks import Tracks
from deva_ftio.io.cache import Cache
from deva_ftio.io.masks.reader import read_masks
from deva_ftio.io.video import Dataset, Video
from deva_ftio.outputs.folder import OutFolder


@dataclass(frozen=True)
class Job:
    settings: GuideSettings
    dataset: Dataset
    folder: OutFolder
    cache: Cache

    def result_for(self, video: Video) -> Tracks:
        """The video's masks in `result=`, with their ids as labels."""
        root = self.settings.result
        assert root is not None
        return read_masks(video.masks_in(root, "result"), video.frames).with_source_ids()
