"""The hook against `evaluation/eval_with_detections.py`, at the commit in `third_party`."""

import numpy as np
import pytest

from deva_ftio.io.masks.png import read_mask
from deva_ftio.stages.selection import deva_cut
from tests.deva_hook.clips import drawn_clip, sample_clip, write_ids

pytestmark = [pytest.mark.deva, pytest.mark.filterwarnings("ignore::DeprecationWarning")]
both_settings = pytest.mark.parametrize("setting", ["semionline", "online"])


def upstream_masks(clip, cut, weights, **options):
    from upstream_deva import run_upstream

    out, flags = clip.root / f"upstream-{cut}", ["--postprocess_limit_max_id", cut]
    for name, value in options.items():
        flags += [f"--{name}"] if value is True else [f"--{name}", value]
    run_upstream(clip.frames, clip.detections, weights, out, *flags)
    return np.array([read_mask(file).ids.to_array() for file in sorted(out.glob("*/*.png"))])


def check_parity(clip, *, with_cut=False, **options):
    """On one video even the ids agree, which is more than parity up to relabelling."""
    options = {"size": -1} | options
    tracks = clip.source(**options).proposals(clip.video)
    np.testing.assert_array_equal(tracks.source_ids[tracks], upstream_masks(clip, 0, **options))
    if with_cut:
        cut = tracks.keep(deva_cut(tracks))
        np.testing.assert_array_equal(cut, upstream_masks(clip, 20, **options))
    return tracks


@pytest.mark.sample
@both_settings
@pytest.mark.parametrize(("name", "mode"), [("car-shadow", "RGB"), ("motocross-jump", "P")])
def test_proposals_and_cut(tmp_path, stand_in, setting, name, mode):
    clip = sample_clip(tmp_path, name, 40, mode)
    tracks = check_parity(clip, with_cut=True, temporal_setting=setting, **stand_in)
    assert tracks.count > 20


@pytest.mark.sample
@both_settings
@pytest.mark.parametrize("form", ["beside", "global"])
def test_json_picks_and_orders_segments(tmp_path, stand_in, setting, form):
    clip = sample_clip(tmp_path, "soapbox", 14)
    options = stand_in | {"temporal_setting": setting, "size": -1}
    without_json = clip.source(**options).proposals(clip.video)
    # One is left out, one is not in the PNG, and 0 makes a segment of the background.
    clip.list_segments(form, lambda ids: [*ids[:0:-1], 77_777, 0])
    if form == "global":
        clip.move_under_pan_pred()
    tracks = check_parity(clip, with_cut=True, **options)
    assert not np.array_equal(tracks, without_json)


@pytest.mark.sample
@pytest.mark.parametrize(
    "options",
    [
        {"size": 100},
        {"size": 150, "temporal_setting": "online"},
        {"detection_every": 2, "num_voting_frames": 4, "max_missed_detection_count": 0},
        {"detection_every": 7, "num_voting_frames": 2, "disable_long_term": True, "top_k": 5},
        {"max_num_objects": 45, "temporal_setting": "online", "max_missed_detection_count": 1},
        {"mem_every": 1, "max_mid_term_frames": 4, "min_mid_term_frames": 2, "chunk_size": -1}
        | {"num_prototypes": 32, "max_long_term_elements": 100},
    ],
    ids=lambda options: ",".join(options),
)
def test_options(tmp_path, stand_in, options):
    assert check_parity(sample_clip(tmp_path, "soapbox", 17), **options, **stand_in).count > 5


@both_settings
def test_frames_without_detections_and_the_loss_of_every_object(tmp_path, stand_in, setting):
    clip = drawn_clip(tmp_path, 23)
    for index in (0, 1, 2, 10, 11, 12, 15):
        write_ids(clip.mask_file(index), np.zeros((96, 128), int))
    options = {"temporal_setting": setting, "max_missed_detection_count": 0} | stand_in
    tracks = check_parity(clip, with_cut=True, **options)
    assert [tracks[index].any() for index in (4, 5, 10, 22)] == [False, True, False, True]


def test_the_real_network_with_random_weights(tmp_path, random_weights):
    tracks = check_parity(
        drawn_clip(tmp_path, 6), weights=random_weights, temporal_setting="online"
    )
    assert len(tracks) == 6
    assert tracks.count >= 2
