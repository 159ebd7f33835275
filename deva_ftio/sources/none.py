"""`source=none`: no proposals, so that the result holds only what the edits add."""

from deva_ftio.core import binary_masks
from deva_ftio.core.settings import Settings
from deva_ftio.core.tracks import Tracks
from deva_ftio.io.video import Video
from deva_ftio.sources.base import Source


class NoneSettings(Settings, frozen=True, tag_field="name", tag="none"):
    pass


class NoneSource(Source):
    def fingerprint(self, video: Video) -> str:
        return f"no proposals in {len(video.frames)} frames of {video.frames.shape}"

    def proposals(self, video: Video) -> Tracks:
        empty = binary_masks.empty(video.frames.shape)
        return Tracks([empty] * len(video.frames), [0])
