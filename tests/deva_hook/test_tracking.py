"""Where the hook goes on and upstream stops."""

import datetime

import numpy as np
import pytest

from deva_ftio.core.errors import FtioError
from deva_ftio.io.frames import FolderFrames
from deva_ftio.io.masks.png import read_mask
from deva_ftio.io.sampling import Sampling
from deva_ftio.io.video import Video
from deva_ftio.networks.hardware import Hardware
from deva_ftio.sources.deva.settings import DevaSettings
from deva_ftio.sources.deva.source import DevaSource
from tests.deva_hook.clips import Clip, drawn_clip

pytestmark = [pytest.mark.deva, pytest.mark.filterwarnings("ignore::DeprecationWarning")]


@pytest.fixture
def track(stand_in):
    def run(clip, video=None, **options):
        return clip.source(**{"size": -1} | stand_in | options).proposals(video or clip.video)

    return run


def fill_memory_above(monkeypatch, largest_chunk):
    """Have the network run out of memory, part way into a video, unless chunks are small."""
    import deva
    import torch

    segment, tried = deva.DEVA.segment, []

    def limited(*arguments, chunk_size, **options):
        tried.append(chunk_size)
        if tried.count(chunk_size) > 3 and not 0 < chunk_size <= largest_chunk:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return segment(*arguments, chunk_size=chunk_size, **options)

    monkeypatch.setattr(deva.DEVA, "segment", limited)
    return tried


@pytest.mark.parametrize("length", [1, 2])
def test_a_clip_too_short_to_vote_goes_online(tmp_path, track, length):
    assert track(drawn_clip(tmp_path, length)).appearances.tolist() == [0, length, length]


def test_more_than_255_objects_from_palette_detections(tmp_path, track):
    rows, columns = np.indices((96, 128))
    tiles = [rows // h * 16 + columns // w + 1 for h, w in ((8, 16), (12, 8), (4, 16))]
    clip = Clip(tmp_path).write(np.zeros((3, 96, 128, 3), np.uint8), tiles, "P")
    assert track(clip, temporal_setting="online", detection_every=1).count > 255


def test_frames_go_in_natural_order_whatever_their_suffix(tmp_path, track):
    clip = drawn_clip(tmp_path, 12)
    expected = track(clip)
    for index in range(12):
        (clip.frames / f"clip/{index:05}.jpg").rename(clip.frames / f"clip/frame{index}.jpeg")
        clip.mask_file(index).rename(clip.detections / f"clip/frame{index}.png")
    assert track(clip).digest == expected.digest


def test_results_do_not_depend_on_the_videos_before(tmp_path, stand_in):
    clip = drawn_clip(tmp_path)
    source = clip.source(size=-1, **stand_in)
    assert source.proposals(clip.video).digest == source.proposals(clip.video).digest


def test_frames_may_be_worked_on_at_another_size_than_their_detections(tmp_path, track):
    clip = drawn_clip(tmp_path, shape=(192, 256))
    tracks = track(clip, Video("clip", FolderFrames(clip.frames / "clip", Sampling(size=96))))
    assert (tracks.shape, tracks[0][12, 14], tracks[0][60, 100]) == ((96, 128), 1, 0)


def test_scores_are_resized_a_few_objects_at_a_time(tmp_path, track, monkeypatch):
    clip = drawn_clip(tmp_path)
    expected = track(clip, size=120)
    monkeypatch.setattr("deva_ftio.sources.deva.canvas._VALUES_AT_ONCE", 1)
    assert track(clip, size=120).digest == expected.digest


def test_long_term_memory_may_be_exactly_full(tmp_path, track):
    memory = {"mem_every": 1, "max_mid_term_frames": 4, "min_mid_term_frames": 2}
    tracks = track(drawn_clip(tmp_path, 12), num_prototypes=8, max_long_term_elements=16, **memory)
    assert len(tracks) == 12


def test_a_full_gpu_means_smaller_chunks_from_then_on(tmp_path, stand_in, track, monkeypatch):
    clip = drawn_clip(tmp_path)
    expected = track(clip)
    tried = fill_memory_above(monkeypatch, largest_chunk=2)
    source = clip.source(size=-1, chunk_size=-1, **stand_in)
    for _ in range(2):
        assert source.proposals(clip.video).digest == expected.digest
    assert list(dict.fromkeys(tried)) == [-1, 32, 8, 2]
    assert tried.count(-1) == 4


def test_a_gpu_too_small_for_one_object_is_explained(tmp_path, track, monkeypatch):
    fill_memory_above(monkeypatch, largest_chunk=0)
    with pytest.raises(FtioError, match=r"too small for clip.*source\.size"):
        track(drawn_clip(tmp_path))


def test_frames_too_small_for_the_memory_are_explained(tmp_path, track):
    with pytest.raises(FtioError, match=r"source\.size=32.*only 6 cells"):
        track(drawn_clip(tmp_path), size=32)


def test_without_detections_the_detector_sees_each_frame_that_votes(tmp_path, stand_in, track):
    class Detector:
        def __init__(self):
            self.unseen = [0, 1, 2, 5, 6, 7]

        def detect(self, picture):
            index = self.unseen.pop(0)
            assert np.array_equal(picture, clip.video.frames[index])
            return read_mask(clip.mask_file(index)).ids.to_array()

    clip = drawn_clip(tmp_path, 10)
    source = DevaSource(DevaSettings(size=-1, **stand_in), Hardware("cpu"), is_benchmark=False)
    source._detector, source.missing = Detector(), list
    assert source.proposals(clip.video).digest == track(clip).digest
    assert not source._detector.unseen


@pytest.mark.parametrize(
    ("content", "message"),
    [({"saved": datetime.date(2023, 9, 1)}, "holds more than weights"), ({}, "does not fit")],
)
def test_only_fitting_weights_are_loaded(tmp_path, content, message):
    import torch

    clip = drawn_clip(tmp_path)
    torch.save(content, clip.weights)
    with pytest.raises(FtioError, match=f"weights.pth .*{message}"):
        clip.source().proposals(clip.video)


@pytest.mark.gpu
def test_cuda_agrees_with_the_cpu(tmp_path, track):
    clip = drawn_clip(tmp_path, 12)
    assert np.mean(np.equal(track(clip, hardware=Hardware("cuda")), track(clip))) > 0.99


@pytest.mark.gpu
def test_the_real_network_runs_in_mixed_precision(tmp_path, random_weights):
    clip = drawn_clip(tmp_path)
    source = clip.source(Hardware("cuda", True), weights=random_weights, temporal_setting="online")
    assert source.proposals(clip.video).maps[0].regions.labels.tolist() == [1, 2]


def test_no_tensor_is_on_the_wrong_device(tmp_path, random_weights):
    """The real network through two votes, a merge with tracks, resizing and long-term memory."""
    import torch

    from tests.meta_device import LikeAGpu

    memory = {"mem_every": 1, "max_mid_term_frames": 3, "min_mid_term_frames": 2}
    options = {"size": 112, "detection_every": 3, "num_prototypes": 8}
    clip = drawn_clip(tmp_path, 6)
    source = clip.source(Hardware("meta"), weights=random_weights, **memory, **options)
    with LikeAGpu() as mode:
        assert len(source.proposals(clip.video)) == 6
    assert {torch.ops.aten.topk.default, torch.ops.aten.scatter_.value} <= mode.operations
