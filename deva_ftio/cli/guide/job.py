"""What the actions of `deva-ftio-guide` share."""

from dataclasses import dataclass

from deva_ftio.cli.guide.settings import GuideSettings
from deva_ftio.core.errors import FtioError
from deva_ftio.core.tracks import Tracks
from deva_ftio.io.cache import Cache
from deva_ftio.io.mask_folders import folder_of_video, mask_for_every_frame
from deva_ftio.io.masks import read_tracks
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
        folder = folder_of_video(root, video.name, is_only_video=len(self.dataset.videos) == 1)
        if folder is None:
            raise FtioError(f"{root} has no masks for {video.name}; give result= a run's out.")
        files = mask_for_every_frame(folder, video.frames)
        return read_tracks(files, video.frames.input_shape).with_source_ids()
