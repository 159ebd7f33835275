import tracemalloc

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deva_ftio.core.threads import set_thread_budget, thread_budget
from deva_ftio.core.tracks import Tracks
from deva_ftio.stages.linking.link import link
from tests.linking.scenes import Sprite, draw, rules, run, texture


def busy_scene():
    body, head = Sprite(1, [(100, 100, 110, 70)]), Sprite(2, [(140, 76, 24, 24)])
    pictures, ids = draw(body, head, Sprite(3, [(300, 20, 50, 50)], speed=-2))
    ids[:5][ids[:5] == 3] = 0
    return pictures, ids


@settings(max_examples=20)
@given(
    shape=st.sampled_from([(1, 1), (1, 90), (90, 1), (2, 3000), (5, 7), (30, 30), (70, 130)]),
    frames=st.integers(1, 5),
    objects=st.sampled_from([0, 1, 3, 300]),
    cuts=st.sets(st.integers(1, 4)),
    seed=st.integers(0, 99),
)
def test_any_video_keeps_its_pixels_and_its_numbering(shape, frames, objects, cuts, seed):
    random = np.random.default_rng(seed)
    blocks = random.integers(0, objects + 1, (frames, 12, 12)).astype(np.uint16)
    ids = np.array(
        [cv2.resize(one, shape[::-1], interpolation=cv2.INTER_NEAREST) for one in blocks]
    )
    pictures = random.integers(0, 256, (frames, *shape, 3), np.uint8) // (1 + 80 * (seed % 3))
    tracks = Tracks.from_frames(ids)
    linked = link(tracks, pictures, cuts=[cut for cut in cuts if cut < frames])
    assert np.asarray(linked.tracks)[ids > 0].all()
    assert np.array_equal(linked.tracks.source_ids, tracks.source_ids)
    assert len(linked.saliency) == tracks.count + 1
    assert all(0 <= value <= 1 for value in linked.saliency)
    assert linked.tracks.appearances[list(linked.subjects)].all()
    for join in linked.joins:
        assert join.whole < join.part
        assert linked.tracks.appearances[join.whole]
        assert not linked.tracks.appearances[join.part]


def test_the_result_depends_neither_on_ids_nor_on_threads():
    pictures, ids = busy_scene()
    threads = thread_budget()
    try:
        set_thread_budget(1)
        one, _ = run(pictures, ids)
        set_thread_budget(4)
        other, _ = run(pictures, np.array([0, 70_000, 5, 300])[ids])
    finally:
        set_thread_budget(threads)
    assert np.array_equal(one.tracks, other.tracks)
    assert (one.saliency, one.joins) == (other.saliency, other.joins)


def test_a_larger_picture_is_linked_alike():
    pictures, ids = busy_scene()
    small, _ = run(pictures, ids)
    large, masks = run(*(one.repeat(2, axis=1).repeat(2, axis=2) for one in (pictures, ids)))
    assert rules(large) == rules(small) == ["attach"]
    assert large.saliency[:4] == pytest.approx(small.saliency[:4])
    assert (masks[0] == 3).sum() == pytest.approx(100 * 100, rel=0.3)


def test_memory_is_linear_in_frames_when_ids_grow_with_them():
    def peak(frames):
        cells = np.arange(20).reshape(4, 5).repeat(16, axis=0).repeat(16, axis=1) + 1
        tracks = Tracks.from_frames(cells + 20 * (t // 4) for t in range(frames))
        pictures = np.broadcast_to(texture(0, cells.shape, 90)[..., None], (frames, 64, 80, 3))
        tracemalloc.start()
        try:
            link(tracks, pictures)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(96) < 5 * peak(24)
