"""The detector and the source, with the real SAM 2.1 (tiny)."""

import pickle
import re

import numpy as np
import pytest

from deva_ftio.io.frames import FolderFrames
from deva_ftio.io.video import Video
from deva_ftio.networks.hardware import Hardware
from deva_ftio.sources.sam2.settings import Sam2Settings
from deva_ftio.sources.sam2.source import Sam2Source
from tests.sam2.clips import CPU, SMALL, iou, label_under, two_balls
from tests.support import command, load_masks, sample_video, save_frames, save_video

pytestmark = pytest.mark.sam2

TRACKERS = [("flow", "cpu"), ("memory", "cpu"), pytest.param("auto", "cuda", marks=pytest.mark.gpu)]


def source(tracker="auto", hardware=CPU, **settings):
    quick = {"image_size": SMALL, "prompts": 24, "key_interval": 2}
    return Sam2Source(Sam2Settings(tracker=tracker, **quick | settings), hardware)


def video_of(folder, pictures):
    return Video("clip", FolderFrames(save_frames(folder, pictures, "{}.png")))


@pytest.mark.sample
def test_the_default_detector_finds_a_real_car_whole():
    from deva_ftio.sources.deva.point_grid import Detector

    video = sample_video("car-shadow")
    segments = Detector(Sam2Settings(), Hardware(mixed_precision=True)).detect(video.frames[0])
    car = video.read_truth().tracks[0] > 0
    assert iou(segments == label_under(segments, car), car) > 0.9
    assert np.unique(segments).tolist() == list(range(segments.max() + 1))


@pytest.mark.parametrize(("tracker", "device"), TRACKERS)
def test_objects_keep_a_label_and_a_late_one_is_taken_in(tmp_path, tracker, device):
    pictures, masks = two_balls(5)
    pictures[:2][masks[:2] == 2] = pictures[0, 0, 0]
    tracks = source(tracker, Hardware(device)).proposals(video_of(tmp_path, pictures))
    frames = np.array(tracks)
    early, late = label_under(frames, masks == 1), label_under(frames[2:], masks[2:] == 2)
    assert iou(frames == early, masks == 1) > 0.8
    assert iou(frames[2:] == late, masks[2:] == 2) > 0.8
    assert late not in frames[0]


def test_batches_as_on_a_gpu_give_the_same_masks(tmp_path, monkeypatch):
    from deva_ftio.networks.sam2.network import Network

    video = video_of(tmp_path, two_balls(3)[0])
    singly = np.array(source("memory", prompts=16).proposals(video))
    monkeypatch.setattr(Network, "batches", lambda _, items: iter([items] if items else []))
    together = np.array(source("memory", prompts=16).proposals(video))
    assert singly.max() >= 2
    assert np.mean(singly == together) > 0.999


def test_the_memory_tracker_stops_following_what_has_gone(tmp_path, monkeypatch):
    from deva_ftio.networks.sam2.memory import MemoryTracker

    step, followed = MemoryTracker.step, []

    def counting_step(*arguments):
        logits = step(*arguments)
        followed.append(len(logits))
        return logits

    monkeypatch.setattr(MemoryTracker, "step", counting_step)
    pictures, _ = two_balls(4)
    pictures[1:] = 0
    source("memory", key_interval=1, patience=1).proposals(video_of(tmp_path, pictures))
    assert followed[1] == followed[2] >= 2
    assert followed[3] == 0


@pytest.mark.parametrize("tracker", ["flow", "memory"])
def test_no_label_crosses_a_cut(tmp_path, tracker):
    video = video_of(tmp_path, two_balls(2)[0])
    whole = source(tracker).fingerprint(video)
    vars(video)["cuts"] = (1,)
    before, after = source(tracker).proposals(video)
    assert after.any()
    assert set(before.ravel()) & set(after.ravel()) <= {0}
    assert source(tracker).fingerprint(video) != whole


@pytest.mark.parametrize("tracker", ["flow", "memory"])
@pytest.mark.parametrize("shape", [(1, 40, 60), (3, 1, 1), (3, 2, 7), (3, 300, 1)])
def test_one_frame_and_tiny_frames(tmp_path, tracker, shape):
    pictures = np.random.default_rng(0).integers(0, 255, (*shape, 3), np.uint8)
    video, tiny = video_of(tmp_path, pictures), source(tracker, image_size=128, prompts=3)
    tiny.announce([video])
    assert np.array(tiny.proposals(video)).shape == shape


@pytest.mark.parametrize("tracker", ["flow", "memory"])
def test_a_blank_video_has_no_objects(tmp_path, tracker):
    pictures = np.full((3, 48, 64, 3), (20, 90, 200), np.uint8)
    assert source(tracker).proposals(video_of(tmp_path, pictures)).count == 0


def test_the_estimate_follows_the_clock_and_the_length(tmp_path, monkeypatch, caplog):
    from deva_ftio.sources.sam2 import pace

    video = video_of(tmp_path, two_balls(3)[0])
    caplog.set_level("INFO")
    for tick, videos in ((1, [video]), (10, [video]), (10, [video] * 6)):
        monkeypatch.setattr(pace, "perf_counter", iter(range(0, 999, tick)).__next__)
        source(prompts=1).announce(videos)
    assert re.findall(r"about (\S+)", caplog.text) == ["0:00:05", "0:00:50", "0:05:00"]


def test_the_fingerprint_follows_frames_settings_and_number_format(tmp_path, monkeypatch):
    pictures, _ = two_balls(3)
    video, copy = video_of(tmp_path / "a", pictures), video_of(tmp_path / "b", pictures)
    usual, mixed = source().fingerprint(video), Hardware("cpu", mixed_precision=True)
    assert pickle.loads(pickle.dumps(source())).fingerprint(copy) == usual
    assert source().fingerprint(video_of(tmp_path / "c", pictures[::-1])) != usual
    assert source(patience=9).fingerprint(video) != usual
    for is_native in (False, True):
        monkeypatch.setattr("torch.cpu._is_avx512_bf16_supported", lambda known=is_native: known)
        assert (source(hardware=mixed).fingerprint(video) != usual) == is_native


def test_from_an_mp4_to_retracked_masks(tmp_path):
    pictures, masks = two_balls(4)
    save_video(tmp_path / "clip.mp4", pictures)
    done = command(
        "run",
        *("dataset=video", "dataset.path=clip.mp4", "out=out", "selection.max_objects=3"),
        *(f"source.image_size={SMALL}", "source.prompts=24"),
        *("retrack=sam2", f"retracking.image_size={SMALL}"),
        cwd=tmp_path,
    )
    assert "SAM 2 will take about" in done.stderr
    frames = load_masks(tmp_path / "out/masks/clip")
    label = label_under(frames, masks == 1)
    assert iou(frames == label, masks == 1) > 0.8
