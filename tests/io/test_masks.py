"""Masks as trackers write them and as people keep them."""

import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from deva_ftio import FtioError, Tracks
from deva_ftio.io.annotations import FolderAnnotations
from deva_ftio.io.frames import FolderFrames
from deva_ftio.io.video import Video
from deva_ftio.outputs.pngs import write_long_ids
from deva_ftio.sources.masks import MasksSettings, MasksSource
from tests.support import moving_box, save_frames, save_masks

PICTURES, MASKS = moving_box(12, (40, 70), size=10)
MASKS[:, :5, :5] = 2
EXPECTED = np.asarray(Tracks.from_frames(MASKS))


@pytest.fixture
def video(tmp_path):
    return Video("clip", FolderFrames(save_frames(tmp_path / "frames", PICTURES)))


def read(root, video):
    source = MasksSource(MasksSettings(root), is_only_video=True)
    source.fingerprint(video)
    return source.proposals(video)


def as_rgb(masks):
    return np.array([(0, 0, 0), (1, 2, 3), (255, 255, 255)], np.uint8)[masks]


@pytest.mark.parametrize(
    ("images", "ids"),
    [
        (MASKS * 100, [200, 100]),
        (MASKS.astype(np.uint16) * 30_000, [60_000, 30_000]),
        (as_rgb(MASKS), [0xFFFFFF, 0x030201]),
        (
            np.concatenate([as_rgb(MASKS), np.full((*MASKS.shape, 1), 255, np.uint8)], 3),
            [0xFFFFFF, 0x030201],
        ),
    ],
    ids=["grey", "16-bit", "rgb", "rgba"],
)
def test_every_kind_of_png(tmp_path, video, images, ids):
    tracks = read(save_frames(tmp_path / "masks", images, "{:05}.png"), video)
    assert np.array_equal(tracks, EXPECTED)
    assert tracks.source_ids[1:].tolist() == ids


@pytest.mark.parametrize(
    ("folder", "name"),
    [
        ("clip", "{:05}.png"),
        (".", "{:05}.PNG"),
        ("Annotations", "{:05}.png"),  # DEVA's demo
        ("Annotations/clip", "{:05}.png"),  # DEVA's and Cutie's evaluation
        ("masks", "{:07}.png"),  # Cutie's demo
        ("clip", "mask_{}.png"),
    ],
)
def test_the_layouts_of_other_trackers(tmp_path, video, folder, name):
    masks = save_masks(tmp_path / "out" / folder, MASKS, name)
    for clutter in (".DS_Store", "._00000.png", "Thumbs.db", "pred.json"):
        (masks / clutter).write_bytes(b"\0\5")
    assert np.array_equal(read(tmp_path / "out", video), EXPECTED)


def test_a_folder_for_each_object(tmp_path, video):
    save_frames(tmp_path / "out/clip/001", MASKS == 1, "{:05}.png")
    save_masks(tmp_path / "out/clip/002", np.ones_like(MASKS[:3]))
    tracks = read(tmp_path / "out", video)
    assert np.array_equal(
        tracks.source_ids[np.asarray(tracks)] == 1, MASKS == 1
    )  # the smaller is in front
    assert tracks.appearances[tracks.source_ids == 2] == 3


def test_saved_proposals_read_back_with_their_ids(tmp_path, video):
    tracks = Tracks.from_frames(MASKS.astype(int) * 5_000_011)
    write_long_ids(tmp_path / "out", video.frames.names, tracks)
    assert read(tmp_path / "out", video).source_ids.tolist() == tracks.source_ids.tolist()


def huge_png(side):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT" + zlib.compress(b"")) + chunk(b"IEND")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda file: file.unlink(), "is missing"),
        (lambda file: file.write_bytes(file.read_bytes()[:-40]), "is damaged"),
        (lambda file: file.write_bytes(b""), "is damaged"),
        (lambda file: file.write_bytes(huge_png(10_000)), "past the limit"),
        (lambda file: file.write_bytes(huge_png(200_000)), "past the limit"),
        (lambda file: Image.new("P", (9, 9)).save(file), "is 9×9, but"),
        (lambda file: Image.new("L", (70, 40)).save(file, "JPEG"), "is a JPEG"),
        (lambda file: Image.open(file).convert("RGB").save(file), "cannot be matched"),
        (lambda file: Image.open(file).convert("RGB").quantize(3).save(file), "another palette"),
    ],
)
def test_a_bad_mask_is_named(tmp_path, video, damage, message):
    damage(save_masks(tmp_path / "out", MASKS) / "00004.png")
    with pytest.raises(FtioError, match=rf"00004\.png.*{message}"):
        read(tmp_path / "out", video)


def test_masks_saved_as_jpeg(tmp_path, video):
    with pytest.raises(FtioError, match="JPEG's compression"):
        read(save_frames(tmp_path / "out", MASKS), video)


def test_masks_counted_from_one_are_not_shifted(tmp_path, video):
    (save_masks(tmp_path / "out", [MASKS[0], *MASKS]) / "00000.png").unlink()
    with pytest.raises(FtioError, match=r"begin at 00001\.png"):
        read(tmp_path / "out", video)


def test_own_truth_may_be_partial_and_black_and_white(tmp_path, video):
    (tmp_path / "truth").mkdir()
    for index in (3, 11):
        Image.fromarray(np.uint8(255) * (MASKS[index] == 1)).save(
            tmp_path / f"truth/{index:05}.png"
        )
    truth = FolderAnnotations(tmp_path / "truth", davis_rules=False).read(video.frames)
    assert (truth.frame_indices, list(truth.objects), truth.void) == ((3, 11), [255], None)
