"""The video with its masks and classes painted on, as H.264 that browsers play."""

from pathlib import Path

import av
import cv2
import numpy as np

from deva_ftio.core.tracks import Tracks
from deva_ftio.io.frames import Frames
from deva_ftio.outputs.movies import BT601, MovieFormat, write_movie
from deva_ftio.outputs.painting import draw_captions, make_captions, paint

_H264 = MovieFormat(
    "libx264",
    "yuv420p",
    BT601,  # the matrix that OpenCV converts with
    "aac",
    {"preset": "ultrafast", "crf": "25"},
    sound_options={"aac_coder": "fast"},
    container_options={"movflags": "+faststart"},
)


def write_overlay(path: Path, frames: Frames, tracks: Tracks) -> None:
    height, width = frames.input_shape
    captions = make_captions(tracks)

    def render(index: int) -> av.VideoFrame:
        picture = paint(frames.at_input_size(index), tracks.maps[index])
        draw_captions(picture, tracks.maps[index], captions)
        if height % 2 or width % 2:  # browsers play only 4:2:0, which needs even sides
            picture = np.pad(picture, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
        planes = np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420), np.uint8)
        return av.VideoFrame.from_ndarray(planes, format="yuv420p")

    write_movie(path, frames, render, (height + height % 2, width + width % 2), _H264)
