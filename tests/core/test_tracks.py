import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from deva_ftio import FtioError, Tracks
from deva_ftio.core.label_map import LabelMap
from deva_ftio.io.cache import PROPOSALS, Cache
from deva_ftio.pipeline.proposals import Proposals

FORMAT_1 = (
    "79f60decf6af0f6483a6747261636b739592010392002aa3726762a37c75319192c40401000200c4020001ab"
    "66696e6765727072696e74a36b6579a77365636f6e6473cb3ff0000000000000"
)

videos = arrays(
    np.int32, array_shapes(min_dims=3, max_dims=3, max_side=7), elements=st.integers(0, 5)
)


@given(videos)
def test_the_source_ids_give_back_the_video(video):
    tracks = Tracks.from_stored(Tracks.from_frames(video * 100_003).to_stored())
    assert np.array_equal(tracks.source_ids[np.asarray(tracks)], video * 100_003)


@given(videos, st.permutations(range(1, 6)))
def test_labels_do_not_depend_on_the_values_of_ids(video, ids):
    assert np.array_equal(Tracks.from_frames(video), Tracks.from_frames(np.array([0, *ids])[video]))


@given(videos)
def test_regions_are_those_of_the_array(video):
    regions = LabelMap.from_array(video[0]).regions
    assert regions.labels.tolist() == sorted(set(video[0].ravel()) - {0})
    for label, area, box, centroid in zip(*regions, strict=True):
        rows, columns = np.nonzero(video[0] == label)
        assert area == len(rows)
        assert box.tolist() == [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
        assert centroid == pytest.approx([columns.mean(), rows.mean()])


@given(videos, st.integers(1, 15), st.integers(1, 15))
def test_sampling_takes_the_pixel_under_each_centre(video, height, width):
    rows, columns = (
        (2 * np.arange(n) + 1) * old // (2 * n)
        for n, old in zip((height, width), video[0].shape, strict=True)
    )
    assert np.array_equal(
        LabelMap.from_array(video[0]).sampled((height, width)), video[0][rows][:, columns]
    )


def test_more_ids_than_16_bits_hold():
    video = np.arange(2 * 200 * 200).reshape(2, 200, 200)
    assert np.array_equal(Tracks.from_frames(video), video)


def test_proposals_stored_in_format_1_still_open(tmp_path):
    entry = tmp_path / "entries/proposals/8bfdaa7ca41441b78582a84659cab2f8.entry"
    entry.parent.mkdir(parents=True)
    entry.write_bytes(b"deva_ftio cache 1\n" + bytes.fromhex(FORMAT_1))
    tracks = Cache(tmp_path).fetch(PROPOSALS, "key", Proposals, pytest.fail).tracks
    assert tracks.source_ids[tracks[0]].tolist() == [[0, 42, 42]]
    assert tracks.id_format == "rgb"


@pytest.mark.parametrize(
    ("frames", "message"),
    [
        (np.zeros((2, 3, 3)), "integer ids"),
        (np.zeros((3, 3), int), "integer ids"),
        ([], "no frames"),
        ([np.zeros((2, 2), int), np.zeros((2, 3), int)], "one size"),
        (-np.ones((1, 2, 2), int), "background"),
        (np.zeros((1, 1, 20_000), int), "limit"),
        (np.arange(1001 * 1001).reshape(1, 1001, 1001), "limit"),
    ],
)
def test_what_is_not_a_video_of_masks_is_refused(frames, message):
    with pytest.raises(FtioError, match=message):
        Tracks.from_frames(frames)
