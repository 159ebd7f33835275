from collections import Counter

import cv2
import numpy as np
import pytest
from PIL import Image

from deva_ftio.networks.hardware import Hardware
from deva_ftio.networks.sam2.prompts import Prompt
from deva_ftio.networks.sam2.segments import Segment
from deva_ftio.networks.sam2.settings import TrackerSettings
from tests.sam2.clips import CPU, iou, two_balls
from tests.support import SAMPLE

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.sam2

BALL = (16, 10, 65, 59)  # the first, on frame 0


def tracker_of(pictures, hardware=CPU, **settings):
    from deva_ftio.networks.sam2.tracker import Tracker

    return Tracker(pictures, TrackerSettings(**{"image_size": 128} | settings), hardware)


def calls_of(monkeypatch, name):
    """The arguments of each call of one of the model's methods."""
    from deva_ftio.networks.sam2.model import Model

    calls, method = [], getattr(Model, name)
    monkeypatch.setattr(Model, name, lambda *all: calls.append(all[1:]) or method(*all))
    return calls


def small_ball(places):
    masks = np.zeros((len(places), 360, 640), np.uint8)
    for mask, place in zip(masks, places, strict=True):
        if place:
            cv2.circle(mask, place, 20, 1, -1)
    noise = np.random.default_rng(0).integers(-6, 6, (360, 640, 3))
    return (np.array([(200, 215, 225), (210, 40, 30)])[masks] + noise).astype(np.uint8), masks > 0


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_objects_are_tracked_both_ways_and_a_given_mask_is_exact(device):
    pictures, masks = two_balls(8)
    prompts = {
        1: [Prompt(3, mask=masks[3] == 1), Prompt(5, mask=masks[5] == 1)],
        300: [Prompt(6, points=[(142, 90)])],
    }
    tracker, counts = tracker_of(pictures, Hardware(device, mixed_precision=True)), []
    tracked = tracker.label_maps(prompts, range(1, 8), counts.append)
    frames = np.array([runs.to_array() for runs in tracked.maps])
    assert min(map(iou, frames == 1, masks[1:] == 1)) > 0.8
    assert min(map(iou, frames == 300, masks[1:] == 2)) > 0.8
    assert np.array_equal(frames[[2, 4]] == 1, masks[[3, 5]] == 1)
    assert sum(counts) == 2 * 7
    assert sorted(tracked.confidences[300]) == list(range(1, 8))


def test_prompts_share_one_encoding_and_are_obeyed(monkeypatch):
    (pictures, masks), encoded = two_balls(1), calls_of(monkeypatch, "encode")
    tracker = tracker_of(pictures, image_size=256)
    box = tracker.segment(Prompt(0, box=BALL))
    click = tracker.segment(Prompt(0, points=[(160, 90)]))
    hinted = tracker.segment(Prompt(0, points=[(160, 90)], exclude=[(40, 34)], mask=masks[0] > 0))
    assert iou(box.mask(), masks[0] == 1) > 0.9
    assert iou(click.mask(), masks[0] == 2) > 0.9
    assert iou(hinted.mask(), masks[0] == 2) > 0.8
    assert len(encoded) == 1


def test_a_small_object_is_seen_in_a_crop_on_every_second_frame(monkeypatch):
    pictures, masks = small_ball([(100 + 4 * time, 100) for time in range(5)])
    encoded = calls_of(monkeypatch, "encode")
    tracked = tracker_of(pictures, image_size=256).track({1: [Prompt(0, box=(80, 80, 121, 121))]})
    assert min(iou(segments[1].mask(), masks[frame]) for frame, segments in tracked) > 0.9
    assert [picture.size < pictures[0].size / 4 for picture, _ in encoded] == [True] * 3


def test_the_window_follows_the_object_and_widens_when_it_jumps_or_hides(monkeypatch):
    pictures, masks = small_ball([(60, 60), (64, 60), (560, 300), None, (300, 100)])
    decoded = calls_of(monkeypatch, "decode")
    tracker = tracker_of(pictures, image_size=256)
    tracked = dict(tracker.propagate({1: [Prompt(0, mask=masks[0])]}, range(5)))
    assert min(iou(tracked[frame][1].mask(), masks[frame]) for frame in (1, 2, 4)) > 0.7
    assert tracked[3][1].is_empty
    assert decoded[1][1] == [(0, 0, 8, 8)]


def test_an_object_that_stays_near_is_awaited_where_it_was_last_seen(monkeypatch):
    pictures, masks = small_ball([(100, 100), None, None, (110, 100)])
    tracker, decoded = tracker_of(pictures, image_size=256), calls_of(monkeypatch, "decode")
    prompts = {1: [Prompt(0, mask=masks[0])]}
    found = [one[1] for _, one in tracker.propagate(prompts, range(4), stays_near=True)]
    assert [one.is_empty for one in found] == [False, True, True, False]
    assert all(window != (0, 0, 16, 16) for _, (window,), *_ in decoded)


def test_the_network_takes_over_where_flow_cannot_follow():
    pictures, masks = small_ball([(60, 60), (300, 300), (560, 60)])
    tracked = dict(tracker_of(pictures, image_size=256).track({1: [Prompt(0, mask=masks[0])]}))
    assert iou(tracked[1][1].mask(), masks[1]) > 0.7


@pytest.mark.sample
def test_a_person_who_leaves_is_not_found_in_her_neighbour_and_is_found_when_back():
    frames = [24, 30, 34, 38, 44, 50, 58, 60]
    pictures, truth = (
        [
            np.array(Image.open(sorted((SAMPLE / kind / "480p/walking").iterdir())[t]))
            for t in frames
        ]
        for kind in ("JPEGImages", "Annotations")
    )
    tracker = tracker_of(pictures, Hardware("cpu", mixed_precision=True), image_size=512, stride=1)
    tracked = dict(tracker.track({1: [Prompt(0, mask=truth[0] == 2)]}))
    assert all(tracked[frame][1].is_empty for frame in (3, 4, 5))
    assert iou(tracked[7][1].mask(), truth[7] == 2) > 0.8


def test_an_object_that_is_only_said_to_be_absent_is_nowhere():
    pictures, masks = two_balls(3)
    tracked = tracker_of(pictures).label_maps({1: [Prompt(1, mask=masks[1] == 9)]})
    assert not any(runs.labels.any() for runs in tracked.maps)


def test_flow_alone_fills_in_frames():
    pictures, masks = two_balls(6)
    coarse = {1: {frame: Segment.from_mask(masks[frame] == 1) for frame in (1, 4)}}
    filled = dict(tracker_of(pictures).fill(coarse, range(6)))
    assert min(iou(filled[frame][1].mask(), masks[frame] == 1) for frame in range(6)) > 0.9


def test_a_mask_that_stays_needs_no_flow(monkeypatch):
    monkeypatch.setattr("deva_ftio.networks.sam2.interpolation.optical_flow", None)
    pictures, masks = two_balls(6)
    first, last = (Segment.from_mask(masks[0] == 1) for _ in range(2))
    filled = tracker_of(pictures).fill({1: {0: first, 5: last}}, range(6))
    assert [segments[1] for _, segments in filled] == [first] * 3 + [last] * 3


def test_a_large_object_is_remembered_in_half_the_tokens_and_tracked_alike(monkeypatch):
    from deva_ftio.networks.sam2 import memory_bank

    sizes, attend = [], memory_bank.attend
    monkeypatch.setattr(
        memory_bank, "attend", lambda *all: sizes.append(all[1].shape[2]) or attend(*all)
    )
    monkeypatch.setattr("deva_ftio.networks.sam2.windows._MARGIN", 20)
    tracker, results = tracker_of(two_balls(4)[0], image_size=320), []
    for few_cells in (memory_bank._FEW_CELLS, 20 * 20):
        monkeypatch.setattr(memory_bank, "_FEW_CELLS", few_cells)
        *_, (_, segments) = tracker.propagate({1: [Prompt(0, box=BALL)]}, range(4))
        results.append((segments[1], sizes[-1]))
    (pooled, fewer), (exact, tokens) = results
    assert fewer < tokens / 2
    assert pooled.iou(exact) > 0.97


def test_the_store_forgets_the_frames_used_longest_ago(monkeypatch):
    monkeypatch.setattr("deva_ftio.networks.sam2.store._CAPACITY", 2 * 16 * 128**2)
    tracker, encoded = tracker_of(two_balls(3)[0]), calls_of(monkeypatch, "encode")
    for frame in (0, 1, 0, 2, 0, 1):
        tracker.encode(frame)
    assert len(encoded) == 4


def test_the_memory_stops_growing(monkeypatch):
    from deva_ftio.networks.sam2 import memory_bank

    sizes, attend = Counter(), memory_bank.attend
    monkeypatch.setattr(
        memory_bank, "attend", lambda *all: sizes.update([all[1].shape[2]]) or attend(*all)
    )
    pictures = two_balls(1)[0].repeat(2, 0)
    list(tracker_of(pictures).propagate({1: [Prompt(0, box=BALL)]}, [0] + [1] * 18))
    assert max(sizes) <= 3 * 8 * 8 + 16 * 4


def test_running_out_of_memory_is_a_memory_error(monkeypatch):
    monkeypatch.setattr("deva_ftio.networks.sam2.encoder.encode", lambda *_: torch.empty(2**60))
    with pytest.raises(MemoryError):
        tracker_of(two_balls(1)[0]).encode(0)


def test_a_gpu_gets_batches_and_no_tensor_from_the_cpu(monkeypatch):
    from tests.meta_device import LikeAGpu

    pictures, masks = two_balls(3)
    tracker, decoded = tracker_of(pictures, Hardware("meta")), calls_of(monkeypatch, "decode")
    prompts = {1: [Prompt(0, mask=masks[0] == 1)], 2: [Prompt(1, points=[(160, 90)])]}
    with LikeAGpu():
        assert len(tracker.label_maps(prompts).maps) == 3
    assert max(len(windows) for _, windows, *_ in decoded) == 2
