"""From a user's video and masks to the overlay and the export."""

import av
import numpy as np
import pytest
from pycocotools import mask as coco

from tests.support import (
    command,
    load_masks,
    moving_box,
    read_json,
    save_frames,
    save_masks,
    save_video,
    textured,
)

PICTURES, MASKS = moving_box(12, (121, 201))
pytestmark = pytest.mark.filterwarnings("ignore:__array__:DeprecationWarning")  # in pycocotools


def run(folder, path, masks, *arguments):
    save_masks(folder / "my masks", masks)
    given = f"dataset.path={path}", "source=masks", "source.path=my masks", "out=out"
    command("run", "dataset=video", *given, *arguments, cwd=folder)
    return folder / "out"


def test_masks_overlay_and_export(tmp_path):
    masks = MASKS.copy()
    masks[:, :20] = 9  # a still strip at the border, such as the sky
    out = run(tmp_path, save_video(tmp_path / "Nächte (1).mp4", PICTURES, rate=30), masks)
    written = load_masks(out / "masks/Nächte (1)")
    assert np.array_equal(written, MASKS)

    with av.open(out / "overlays/Nächte (1).mp4") as container:
        stream = container.streams.video[0]
        codec = stream.codec_context
        assert (codec.name, codec.pix_fmt, stream.average_rate) == ("h264", "yuv420p", 30)
        shown = np.array([frame.to_ndarray(format="rgb24") for frame in container.decode(stream)])
    change = shown[:, :121, :201].astype(int) - PICTURES
    assert np.abs(change[MASKS == 1].mean(axis=0)).max() > 20
    assert np.abs(change[MASKS == 0].mean(axis=0)).max() < 3

    (track,) = read_json(out / "youtube_vis.json")["annotations"]
    assert np.array_equal([coco.decode(code) for code in track["segmentations"]], MASKS)
    assert track["bboxes"] == coco.toBbox(track["segmentations"]).tolist()


def test_names_keep_and_drop_whatever_the_ids(tmp_path):
    masks = MASKS * 200
    masks[:, :20] = 9
    out = run(
        tmp_path,
        save_frames(tmp_path / "clip", PICTURES),
        masks,
        "selection.keep=[p1]",
        "selection.drop=[p2]",
    )
    assert np.array_equal(load_masks(out / "masks/clip"), masks == 9)


def test_size_stride_time_and_partial_truth(tmp_path):
    save_masks(tmp_path / "truth", MASKS[:5])
    sampling = "dataset.size=60", "dataset.stride=2", "dataset.start=0.08", "dataset.end=0.4"
    out = run(
        tmp_path, save_video(tmp_path / "a.mkv", PICTURES), MASKS, *sampling, "dataset.truth=truth"
    )
    assert sorted(file.stem for file in (out / "masks/a").iterdir()) == [
        "00002",
        "00004",
        "00006",
        "00008",
    ]
    assert load_masks(out / "masks/a").shape == (4, 121, 201)
    assert 85 < read_json(out / "scores.json")["J&F"] < 100


@pytest.mark.parametrize("method", ["ftio", "ftio_plus"])
def test_nothing_crosses_a_cut(tmp_path, method):
    pictures, masks = PICTURES.copy(), MASKS.copy()
    pictures[:6][MASKS[:6] == 0] = textured((121, 201), 5, (200, 200, 40))[
        np.nonzero(MASKS[:6] == 0)[1:]
    ]
    masks[:8] = 0
    out = run(tmp_path, save_frames(tmp_path / "clip", pictures), masks, f"method={method}")
    assert load_masks(out / "masks/clip").any(axis=(1, 2)).tolist() == [False] * 6 + [True] * 6
    assert read_json(out / "objects.json")["clip"]["cuts"] == [6]


@pytest.mark.parametrize(
    "masks",
    [MASKS[:1], MASKS * 0, np.ones((3, 1, 1), np.uint8)],
    ids=["one frame", "no object", "one pixel"],
)
def test_the_smallest_videos(tmp_path, masks):
    pictures = PICTURES[: len(masks), : masks.shape[1], : masks.shape[2]]
    out = run(tmp_path, save_frames(tmp_path / "clip", pictures), masks)
    assert np.array_equal(load_masks(out / "masks/clip"), masks)


def test_an_overlay_is_written_again_only_when_the_result_changes(tmp_path):
    clip = save_frames(tmp_path / "clip", PICTURES)
    overlay = run(tmp_path, clip, MASKS) / "overlays/clip.mp4"
    written, shown = overlay.stat().st_mtime_ns, overlay.read_bytes()
    run(tmp_path, clip, MASKS, "export=[mot]")
    assert overlay.stat().st_mtime_ns == written
    run(tmp_path, clip, MASKS, "selection.drop=[p1]")
    assert overlay.read_bytes() != shown
