"""The overlay and the cut-out, as the ffmpeg program plays them."""

import cv2
import numpy as np
import pytest

from deva_ftio.io.sampling import Sampling
from deva_ftio.io.video_files.frames import FileFrames
from deva_ftio.outputs.overlay import write_overlay
from tests.clips import SHAPE, difference, extracted, ffmpeg, numbered, numbers_of, probe
from tests.exports.scenes import ODD_VIDEO, TIMES, export, make_videos, tracks_of
from tests.support import save_video

pytestmark = pytest.mark.ffmpeg


def overlay(folder, frames, tracks):
    write_overlay(folder / "overlay.mp4", frames, tracks)
    return folder / "overlay.mp4"


def cutout(folder, frames, tracks):
    return export(folder, ["cutout"], {"a": (frames, tracks)}) / "exports/cutout/a.mov"


def no_objects(frames):
    return tracks_of(np.zeros((len(frames), *frames.input_shape), np.uint8))


def with_beep(path, second, *options):
    """Two seconds of video, silent but for a beep of 0.2 s."""
    source = save_video(path.with_suffix(".source.mp4"), numbered(50))
    beep = f"aevalsrc='sin(4000*t)*between(t,{second},{second + 0.2})/2':d=2"
    ffmpeg("-i", source, "-f", "lavfi", "-i", beep, "-pix_fmt", "yuv420p", *options, path)
    return path


def beeps_in(movie):
    """When each beep begins, and how long the sound is."""
    samples = np.frombuffer(ffmpeg("-i", movie, "-ac", 1, "-ar", 8000, "-f", "f32le", "-"), "<f4")
    loud = np.flatnonzero(np.abs(samples) > 0.1) / 8000
    return [*loud[np.diff(loud, prepend=-1) > 0.1], len(samples) / 8000]


@pytest.mark.parametrize(
    ("write", "name", "options"),
    [
        (overlay, "a.mp4", ()),
        (overlay, "a.ts", ("-ac", 6, "-c:a", "ac3")),
        (cutout, "a.mkv", ("-c:a", "libopus")),
    ],
)
def test_the_sound_of_a_time_range(tmp_path, write, name, options):
    source = with_beep(tmp_path / name, 1.5, *options)
    frames = FileFrames(source, Sampling(stride=2, start=1.2, end=1.92))
    movie = write(tmp_path, frames, no_objects(frames))
    assert beeps_in(movie) == pytest.approx([0.3, 0.72], abs=0.025)
    assert float(probe(movie)["video"]["duration"]) == pytest.approx(0.72)


def test_the_sound_of_joined_files_and_sound_that_starts_late(tmp_path):
    first = with_beep(tmp_path / "a.ts", 0.5, "-output_ts_offset", 30)
    second = with_beep(tmp_path / "b.ts", 0.6, "-af", "asetpts=PTS+0.4/TB", "-ar", 32000)
    first.write_bytes(first.read_bytes() + second.read_bytes())
    frames = FileFrames(first)
    movie = overlay(tmp_path, frames, no_objects(frames))
    assert numbers_of(extracted(movie)) == [*range(50), *range(50)]
    assert beeps_in(movie) == pytest.approx([0.5, 3, 4], abs=0.03)


@pytest.mark.parametrize("write", [overlay, cutout])
def test_a_variable_frame_rate_is_kept(tmp_path, write):
    frames, tracks = make_videos(tmp_path)[ODD_VIDEO]
    movie = write(tmp_path, frames, tracks)
    times = [*FileFrames(movie).timing.ticks]
    assert np.multiply(times, float(FileFrames(movie).timing.tick)) == pytest.approx(
        np.subtract(TIMES[ODD_VIDEO], 0.2)
    )
    assert list(probe(movie)) == ["video"]


@pytest.mark.parametrize(("write", "rotation", "ratio"), [(overlay, 0, "4:3"), (cutout, 90, "3:4")])
def test_pixels_that_are_not_square(tmp_path, write, rotation, ratio):
    source = save_video(tmp_path / "square.mp4", numbered(2), rotation=rotation)
    ffmpeg("-i", source, "-c", "copy", "-aspect", "16:9", tmp_path / "wide.mp4")
    frames = FileFrames(tmp_path / "wide.mp4")
    assert frames.shape == (SHAPE[::-1] if rotation else SHAPE)
    assert (
        probe(write(tmp_path, frames, no_objects(frames)))["video"]["sample_aspect_ratio"] == ratio
    )


def test_the_overlay_names_the_class_above_the_object(tmp_path):
    masks = np.zeros((1, *SHAPE), np.uint8)
    masks[:, 30:, 20:44] = 1
    frames = FileFrames(save_video(tmp_path / "a.mp4", np.full((1, *SHAPE, 3), 90, np.uint8)))
    plain, dog, cat = (
        extracted(overlay(tmp_path, frames, tracks_of(masks, {1: name})))[0]
        for name in (None, "dog", "кот")
    )
    assert difference(plain[:28], 90) < 2 < 30 < difference(plain[32:, 22:42], 90)
    assert difference(dog[16:28], plain[16:28]) > 10
    assert difference(dog[16:28], cat[16:28]) > 3


def test_a_cutout_has_soft_edges_and_no_fringe(tmp_path):
    shape, orange = (91, 121), (220, 120, 40)
    coverage = cv2.circle(np.zeros(shape, np.uint8), (50, 45), 30, 255, -1, cv2.LINE_AA) / 255
    coverage[40:50, 45:55], coverage[45, 80:110] = 0, 1  # a hole, and a hair
    picture = np.uint8(coverage[..., None] * orange + (1 - coverage[..., None]) * (0, 255, 0))
    mask = coverage > 0.5
    frames = FileFrames(save_video(tmp_path / "a.mp4", [picture] * 2))
    movie = cutout(tmp_path, frames, tracks_of([mask, mask * 0]))
    first, second = extracted(movie, shape, "rgba")
    alpha = first[..., 3]
    assert np.array_equal(alpha > 126, mask)
    assert (alpha[25:35, 40:60] == 255).all()
    assert not alpha[:10].any() and not alpha[42:48, 47:53].any() and not second.any()
    assert ((alpha > 20) & (alpha < 235)).sum() > 2 * np.pi * 30
    assert (
        np.abs(first[alpha > 0][:, :3].astype(int) - orange).max() < 24
    )  # an edge pixel was 110 off
