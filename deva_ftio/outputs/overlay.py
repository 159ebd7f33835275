"""The video with its masks painted on, as H.264 that browsers play."""

from pathlib import Path

import av
import cv2
import numpy as np

from deva_ftio.core.threads import map_ahead, thread_budget
from deva_ftio.core.tracks import Tracks
from deva_ftio.io.frames import Frames
from deva_ftio.outputs.painting import paint

_BT601 = 6  # FFmpeg's number for the matrix that OpenCV converts with


def write_overlay(path: Path, frames: Frames, tracks: Tracks) -> None:
    """Each frame is shown at the time at which the input shows it."""
    ticks, tick, rate = frames.timing
    height, width = frames.input_shape
    first_tick = ticks[frames.input_indices[0]]

    def painted(index: int) -> av.VideoFrame:
        picture = paint(frames.at_input_size(index), tracks.maps[index])
        # Browsers play only 4:2:0, which needs even sides.
        even = cv2.copyMakeBorder(picture, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        planes = np.asarray(cv2.cvtColor(even, cv2.COLOR_RGB2YUV_I420), np.uint8)
        frame = av.VideoFrame.from_ndarray(planes, format="yuv420p")
        frame.pts, frame.time_base = ticks[frames.input_indices[index]] - first_tick, tick
        return frame

    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(f"file:{path}", "w", "mp4", options={"movflags": "+faststart"}) as container:
        options = {"preset": "ultrafast", "crf": "25"}
        stream = container.add_stream("libx264", rate / frames.sampling.stride, options)
        codec = stream.codec_context
        codec.width, codec.height = width + width % 2, height + height % 2
        codec.pix_fmt, codec.colorspace, codec.thread_count = "yuv420p", _BT601, thread_budget()
        stream.time_base = codec.time_base = tick
        for frame in map_ahead(painted, range(len(frames))):
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
