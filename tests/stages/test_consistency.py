"""Faults planted in a clip whose right masks are known."""

import cv2
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import deva_ftio
from deva_ftio import ConsistencySettings, FtioError, SelectionSettings
from deva_ftio.core.threads import set_thread_budget, thread_budget
from deva_ftio.core.tracks import Tracks
from deva_ftio.scoring.matching import score_video
from deva_ftio.stages.consistency import refine
from deva_ftio.stages.consistency.correct import clean
from deva_ftio.stages.consistency.detect import is_zoom, wins_vote
from deva_ftio.stages.consistency.propagate import make_consistent
from deva_ftio.stages.consistency.refine import distance, histogram
from tests.support import moving_box, sample_masks, sample_names, sample_video, textured

PICTURES, TRUTH = moving_box(24)


def repair(masks, pictures=PICTURES, cuts=(), **settings):
    repaired = deva_ftio.make_consistent(
        masks, pictures, None, ConsistencySettings(**settings), cuts=cuts
    )
    return np.asarray(repaired.tracks), {finding.verdict for finding in repaired.findings}


def worst_overlap(masks):
    ours, true = masks == 1, TRUTH == 1
    return ((ours & true).sum(axis=(1, 2)) / (ours | true).sum(axis=(1, 2))).min()


def with_split(frames):
    masks = TRUTH.copy()
    masks[frames, 64:] *= 2
    return masks


@pytest.mark.parametrize("most", [1, 20], ids=["part dropped", "part kept"])
@pytest.mark.parametrize("frames", [slice(9, 10), slice(6, 16), slice(0, 4), slice(20, 24)])
def test_a_part_that_splits_off_comes_back(frames, most):
    outcome = deva_ftio.ftio(with_split(frames), PICTURES, SelectionSettings(max_objects=most))
    assert worst_overlap(np.asarray(outcome.tracks)) > 0.95


def test_a_part_that_is_background_for_a_frame_comes_back():
    masks = TRUTH.copy()
    masks[9, 64:] = 0
    assert worst_overlap(repair(masks)[0]) > 0.9


@pytest.mark.parametrize(
    ("frames", "flow"), [(slice(9, 12), "dis"), (slice(0, 3), "dis"), (slice(9, 10), "ilk")]
)
def test_a_mask_that_vanishes_comes_back(frames, flow):
    masks = TRUTH.copy()
    masks[frames] = 0
    assert worst_overlap(repair(masks, flow=flow)[0]) > 0.8


@pytest.mark.parametrize("rows", [slice(60, 100), slice(30, 100)], ids=["half", "whole"])
def test_an_occlusion_is_left_alone(rows):
    pictures, masks = PICTURES.copy(), TRUTH.copy()
    pictures[9:13, rows], masks[9:13, rows] = (20, 200, 20), 0
    repaired, verdicts = repair(masks, pictures)
    assert np.array_equal(repaired, masks)
    assert verdicts == {"occlusion"}
    assert not np.array_equal(repair(masks, pictures, refine=False)[0], masks)


def test_a_zoom_is_left_alone():
    picture, mask = textured((200, 200), 0), np.zeros((200, 200), np.uint8)
    mask[85:115, 85:115] = 1
    zooms = [
        cv2.getRotationMatrix2D((99.5, 99.5), 0, 1.25 ** np.clip(t - 4, 0, 6)) for t in range(14)
    ]
    pictures = [cv2.warpAffine(picture, zoom, (200, 200)) for zoom in zooms]
    masks = np.array(
        [cv2.warpAffine(mask, zoom, (200, 200), flags=cv2.INTER_NEAREST) for zoom in zooms]
    )
    repaired, verdicts = repair(masks, pictures)
    assert np.array_equal(repaired, masks)
    assert verdicts == {"zoom"}


@pytest.mark.parametrize("frame", [0, 9, 23])
def test_a_leak_does_not_spread(frame):
    masks = TRUTH.copy()
    masks[frame, 80:110, 40 + 2 * frame : 80 + 2 * frame] = 1
    repaired, verdicts = repair(masks)
    assert np.array_equal(repaired, masks)
    assert verdicts == {"leak"}


def test_an_object_is_not_swallowed_by_one_that_it_outlasts():
    masks = with_split(slice(4, 24))
    masks[12:][masks[12:] == 1] = 0
    assert np.array_equal(repair(masks)[0][4:] == 2, masks[4:] == 2)


def test_propagation_stops_at_its_limit_and_at_a_cut():
    masks = TRUTH.copy()
    masks[10:] = 0
    assert repair(masks, max_propagation=3)[0].any(axis=(1, 2)).sum() == 13
    assert repair(masks, cuts=[15])[0].any(axis=(1, 2)).sum() == 15


def test_without_the_unlimited_proposals_a_split_is_not_absorbed():
    settings = ConsistencySettings(use_all_objects=False)
    findings = deva_ftio.ftio(with_split(9), PICTURES, consistency=settings).findings
    assert findings
    assert not any(finding.absorbed for finding in findings)


@pytest.mark.parametrize(
    ("areas", "flagged"),
    [
        ([9, 9, 9, 9, 5, 5, 5, 5], [4]),
        ([9, 9, 9, 5, 9, 9, 9], [3, 4]),
        ([1, 2, 3, 4, 5, 6, 7], []),
        ([9, 1], [1]),
    ],
)
def test_the_vote(areas, flagged):
    assert [t for t in range(1, len(areas)) if wins_vote(np.array(areas), t, 5)] == flagged


@given(st.lists(st.integers(0, 30), min_size=2, max_size=14), st.integers(2, 9))
def test_the_vote_is_equation_5_in_every_window_that_holds_both_frames(areas, window):
    size = min(window, len(areas))
    for later in range(1, len(areas)):
        starts = [s for s in range(len(areas) - size + 1) if s < later < s + size]
        change = areas[later] - areas[later - 1]
        margins = np.array([abs(change) - np.std(areas[s : s + size]) for s in starts])
        assume(not change or abs(margins).min() > 1e-9)
        assert wins_vote(np.array(areas), later, window) == ((margins > 0).mean() > 0.5)


def test_the_window_decides_what_is_flagged():
    """A quarter is lost in frame 12, and only a wide window also holds the empty frames."""
    masks = TRUTH.copy()
    masks[12, 70:], masks[:7], masks[18:] = 0, 0, 0

    def is_flagged(window):
        settings = ConsistencySettings(window=window, max_propagation=1)
        findings = deva_ftio.make_consistent(masks, PICTURES, None, settings).findings
        return 12 in {finding.frame for finding in findings}

    assert is_flagged(5)
    assert not is_flagged(21)


def test_a_small_change_is_not_flagged():
    masks = TRUTH.copy()
    masks[9, 74:] = 0
    assert not repair(masks)[1]
    assert not repair(masks, min_change=0.16)[1]
    assert repair(masks, min_change=0.1)[1] == {"corrected"}
    assert repair(masks, min_change=0.1, min_gain=0.2)[1] == {"minor"}


def test_steady_growth_is_no_zoom_if_the_centroid_moves():
    areas = np.array([400, 625, 976, 1525])
    assert is_zoom(areas, 2, shift=(1, 0))
    assert not is_zoom(areas, 2, shift=(3, 0))


@pytest.mark.parametrize(("small_object", "verdict"), [(100_000, "corrected"), (0, "occlusion")])
def test_a_small_object_has_its_own_limit_for_occlusion(small_object, verdict):
    pictures, masks = PICTURES.copy(), TRUTH.copy()
    pictures[9, 64:72], masks[9, 64:] = (20, 200, 20), 0
    limits = {"occlusion_distance_small": 0.9, "occlusion_distance_large": 0.1}
    assert repair(masks, pictures, small_object=small_object, **limits)[1] == {verdict}


def test_a_part_that_passes_the_papers_test_is_not_occluded(monkeypatch):
    monkeypatch.setattr(refine, "is_visible_after_flow", lambda *_: False)
    masks = TRUTH.copy()
    masks[9, 52:68] = 0
    assert repair(masks)[1] == {"corrected"}


def test_another_objects_pixels_are_not_taken_if_their_colours_differ():
    pictures, masks = PICTURES.copy(), with_split(9)
    assert not (repair(masks, pictures, refine=False)[0] == 2).any()
    pictures[masks == 2] = pictures[masks == 2][:, ::-1]
    assert np.array_equal(repair(masks, pictures, refine=False)[0], masks)


@pytest.mark.parametrize("seed", range(3))
def test_the_result_does_not_depend_on_which_object_has_the_lower_label(seed):
    stripes = np.random.default_rng(seed).integers(0, 4, (24, 12, 1)).repeat(10, axis=1)
    tracks, swap = Tracks.from_frames(TRUTH * stripes), [0, 3, 2, 1]
    one, other = (
        make_consistent(t, PICTURES, tracks).tracks for t in (tracks, tracks.relabel(swap))
    )
    assert not np.array_equal(one, tracks)
    assert np.array_equal(one, other.relabel(swap))


def test_equation_7_counts_each_channel_apart():
    picture = np.array([[[0, 40, 255], [31, 255, 255], [99, 99, 99]]], np.uint8)
    counts = histogram(picture, np.array([[True, True, False]]))
    assert {place: count for place, count in enumerate(counts) if count} == {
        0: 2,
        9: 1,
        15: 1,
        23: 2,
    }
    first = histogram(picture, np.array([[True, False, False]]))
    assert distance(counts, first) == pytest.approx(1 / 6)


def test_cleaning_fills_small_holes_and_drops_specks_and_threads():
    wanted = np.zeros((40, 90), bool)
    wanted[:30, :30], wanted[5:15, 5:15] = True, False
    region = wanted.copy()
    region[20:23, 20:23], region[:6, 40:46], region[36:38] = False, True, True
    assert np.array_equal(clean(region, least=50, radius=2), wanted)


def test_a_lasting_loss_that_only_the_flow_finds_is_not_painted():
    masks = TRUTH.copy()
    masks[9:, 60:] = 0
    repaired, verdicts = repair(masks)
    assert np.array_equal(repaired, masks)
    assert verdicts == {"minor"}


def test_pixels_are_taken_only_from_an_object_that_has_grown():
    masks = TRUTH.copy()
    masks[:, 100:, :32], masks[9, 64:80] = 2, 2 * masks[9, 64:80]
    assert worst_overlap(repair(masks)[0]) > 0.9
    masks[9, 100:] = 0
    assert (repair(masks)[0][9, 64:80] == masks[9, 64:80])[masks[9, 64:80] > 0].all()


def repaired_split(pictures, threads=1, memo=None):
    tracks, before = Tracks.from_frames(with_split(slice(6, 16))), thread_budget()
    set_thread_budget(threads)
    try:
        repair = make_consistent(tracks, pictures, tracks, memo=memo)
    finally:
        set_thread_budget(before)
    assert any(finding.absorbed for finding in repair.findings)
    return repair.tracks.digest, repair.findings


def test_threads_do_not_change_the_result():
    assert repaired_split(PICTURES, threads=3) == repaired_split(PICTURES)


def test_a_memo_gives_the_same_result_without_a_picture():
    memo = {}
    assert repaired_split(PICTURES, memo=memo) == repaired_split([], memo=memo)


def test_a_memo_of_other_masks_does_no_harm():
    """The object has a hole in the first run, but the same box and centroid."""
    whole, memo = TRUTH.copy(), {}
    whole[9] = 0
    holed = whole.copy()
    for index, mask in enumerate(holed):
        mask[54:66, 54 + 2 * index : 66 + 2 * index] = 0
    for masks in (holed, whole):
        tracks = Tracks.from_frames(masks)
        repaired = make_consistent(tracks, PICTURES, tracks, memo=memo).tracks
    assert np.array_equal(repaired, repair(whole)[0])


@given(st.integers(1, 12), st.integers(4, 30), st.integers(2, 9))
def test_a_consistent_video_is_left_as_it_is(frames, size, window):
    pictures, masks = moving_box(frames, size=size)
    assert np.array_equal(repair(masks, pictures, window=window)[0], masks)


@pytest.mark.parametrize("shape", [(1, 1), (2, 300), (24, 100), (31, 200), (700, 3)])
def test_tiny_and_thin_frames(shape):
    masks = np.ones((5, *shape), np.uint8)
    masks[2] = 0
    repaired, verdicts = repair(masks, [textured(shape, 0)] * 5)
    assert verdicts
    assert np.array_equal(repaired[[0, 1, 3, 4]], masks[[0, 1, 3, 4]])


def test_pictures_must_fit_the_masks():
    with pytest.raises(FtioError, match="uint8 RGB"):
        repair(TRUTH, PICTURES / 255)


@pytest.mark.sample
def test_on_real_video_it_gains_2_and_no_object_loses_5():
    gains = []
    for video in map(sample_video, sample_names()):
        tracks, truth = sample_masks("proposals/whole", video), video.read_truth()
        before = score_video(deva_ftio.select(tracks), truth).objects
        after = score_video(deva_ftio.ftio(tracks, video.frames).tracks, truth).objects
        gains += [new.j_and_f - old.j_and_f for old, new in zip(before, after, strict=True)]
    assert np.mean(gains) >= 2
    assert min(gains) >= -5
