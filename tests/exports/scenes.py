"""Two small videos with all that an export must handle."""

import numpy as np

from deva_ftio.core.object_info import ObjectInfo
from deva_ftio.core.tracks import Tracks
from deva_ftio.io.frames import FolderFrames
from deva_ftio.io.sampling import Sampling
from deva_ftio.io.video_files.frames import FileFrames
from deva_ftio.outputs.exports.writer import Exports
from tests.clips import SHAPE, numbered
from tests.support import save_frames, save_video

ODD_CLASS = '=café: "<b>&, #1'
ODD_VIDEO = "-Nächte & <1>"
CLASSES = {ODD_VIDEO: {1: "person", 2: "object", 5: ODD_CLASS}, "stills": {1: "1e3"}}
FRAME_NUMBERS = {ODD_VIDEO: [3, 5, 7, 9, 11], "stills": [0, 1]}
TIMES = {ODD_VIDEO: [0.2, 0.5, 0.62, 1.0, 1.3], "stills": [0, 0.1]}
PICTURES = numbered(14)


def _masks():
    ids = np.zeros((5, *SHAPE), np.uint8)
    for time in range(5):
        ids[time, 10:40, 4 + time : 34 + time] = 1
        ids[time, 18:32, 12 + time : 26 + time] = 0  # a hole
    ids[0, 22:26, 16:20] = 2  # inside that hole
    ids[1, :8, :6] = ids[1, :9, 10:18] = 2  # in two pieces
    ids[3, -1, -1] = 2  # one pixel, the frame's last
    ids[:2, :, 50:54] = 5  # from top to bottom
    ids[2] = 0
    return {ODD_VIDEO: ids, "stills": np.ones((2, *SHAPE), np.uint8)}


MASKS = _masks()


def instances(video):
    """Each object in each frame as (index, id, mask, box), in the order of the exports."""
    for index, ids in enumerate(MASKS[video]):
        for label in np.unique(ids[ids > 0]).tolist():
            ys, xs = np.nonzero(mask := ids == label)
            yield index, label, mask, [xs.min(), ys.min(), np.ptp(xs) + 1, np.ptp(ys) + 1]


def tracks_of(masks, classes=None):
    info = {label: ObjectInfo(name) for label, name in (classes or {}).items() if name != "object"}
    return Tracks.from_frames(masks).with_source_ids().with_info(info)


def export(out, names, videos, youtube_vis=False):
    """`videos` maps names to frames and tracks."""
    exports = Exports(names, youtube_vis)
    for name, (frames, tracks) in videos.items():
        exports.write_video(out, name, frames, tracks)
    exports.join(out, list(videos))
    return out


def make_videos(folder):
    """A variable-rate file used from 0.2 s to 1.4 s, every other frame, at half size; and PNGs."""
    stamps = [0, 40, 80, 200, 300, 500, 600, 620, 900, 1000, 1100, 1300, 1400, 1500]
    file = save_video(folder / "clip.mp4", PICTURES, stamps=stamps)
    frames = {
        ODD_VIDEO: FileFrames(file, Sampling(size=24, stride=2, start=0.2, end=1.4)),
        "stills": FolderFrames(
            save_frames(folder / "stills", PICTURES[:2], "shot{}.png"), Sampling(fps=10)
        ),
    }
    videos = {name: (frames[name], tracks_of(MASKS[name], CLASSES[name])) for name in frames}
    sure = videos[ODD_VIDEO][1].with_info({1: ObjectInfo("person", 0.9, {1: 0.25})})
    return videos | {ODD_VIDEO: (frames[ODD_VIDEO], sure)}
