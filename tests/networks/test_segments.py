"""The tracker's geometry, which needs no network."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from deva_ftio.networks.sam2.bounds import area_of, union
from deva_ftio.networks.sam2.interpolation import interpolated
from deva_ftio.networks.sam2.segments import Segment, smallest_first
from deva_ftio.networks.sam2.views import View, views_of
from tests.sam2.clips import iou

WHOLE = View(0, (0, 0, 854, 480), (512, 512))


def views_for(boxes):
    return views_of(WHOLE, boxes, 448)


def rectangle(left, top, right, bottom):
    mask = np.zeros((40, 60), bool)
    mask[top:bottom, left:right] = True
    return Segment.from_mask(mask)


@given(arrays(bool, st.tuples(st.integers(1, 12), st.integers(1, 12))))
def test_a_mask_comes_back_exactly(mask):
    segment = Segment.from_mask(mask)
    assert np.array_equal(segment.mask(), mask)
    assert segment.area == pytest.approx(mask.sum())
    assert segment.is_empty == (not mask.any())


def test_logits_are_drawn_as_by_bilinear_resizing():
    logits = np.full((10, 10), -8, np.float32)
    logits[3:6, 2:8] = np.random.default_rng(0).uniform(1, 8, (3, 6))
    segment = Segment.from_logits(logits, (20, 10, 60, 40), (50, 70), 0.5)
    drawn = segment.logits((0, 0, 70, 50), (50, 70))
    np.testing.assert_allclose(drawn[10:40, 20:60], cv2.resize(logits, (40, 30)), atol=0.3)
    assert segment.box == (28, 19, 52, 28)
    assert segment.contains(30, 20)
    assert not segment.contains(20, 30)


def test_overlap_and_order():
    large, small = rectangle(10, 10, 30, 30), rectangle(25, 20, 35, 30)
    assert large.overlap(small) == pytest.approx(50)
    assert small.iou(large) == pytest.approx(50 / 450)
    assert large.iou(rectangle(40, 0, 50, 5)) == large.iou(Segment.absent((40, 60))) == 0
    assert list(smallest_first({1: large, 2: small})) == [2, 1]


def test_flow_carries_a_mask_to_where_the_object_is_and_not_halfway():
    random = np.random.default_rng(0)
    ground, coat = (
        cv2.blur(random.integers(0, 255, (100, 160, 3), np.uint8), (3, 3)) for _ in "ab"
    )
    masks = np.zeros((3, 100, 160), bool)
    pictures = []
    for mask, left in zip(masks, (40, 42, 52), strict=True):
        mask[30:70, left : left + 30] = True
        pictures.append(np.where(mask[..., None], np.roll(coat, left, 1) // 2, ground))
    known = {frame: Segment.from_mask(masks[frame]) for frame in (0, 2)}
    assert (
        iou(interpolated(pictures.__getitem__, 1, known, is_rough=False).segment.mask(), masks[1])
        > 0.9
    )


def test_only_small_objects_at_known_places_are_magnified():
    assert views_for({1: (50, 50, 700, 400)}) == views_for({1: None}) == {WHOLE: [1]}
    (view,) = views_for({1: (400, 200, 460, 300), 2: (420, 260, 500, 330)})
    assert area_of(view.crop) < area_of(WHOLE.crop) / 4
    assert view.size[0] * view.size[1] < 512**2


def test_objects_far_apart_get_a_crop_each():
    views = views_for({1: (10, 10, 150, 160), 2: (700, 330, 830, 460), 3: (20, 50, 50, 90)})
    assert sorted(views.values()) == [[1, 3], [2]]
    assert WHOLE not in views
    first, second = (view.size[0] * view.size[1] for view in views)
    assert second < 0.6 * first


@given(st.lists(st.tuples(*(st.integers(0, top) for top in (850, 478, 400, 400))), max_size=30))
def test_every_object_lies_in_one_of_at_most_two_views(corners):
    boxes = dict(
        enumerate((x, y, min(x + w + 1, 854), min(y + h + 1, 480)) for x, y, w, h in corners)
    )
    views = views_for(boxes)
    assert len(views) <= 2
    assert sorted(label for labels in views.values() for label in labels) == list(boxes)
    for view, labels in views.items():
        assert union([view.crop, *map(boxes.get, labels)]) == view.crop
        assert union([view.crop, WHOLE.crop]) == WHOLE.crop
