"""What a mask's pixels mean, as trackers write them and as people draw and save them."""

import struct
import zlib
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageFilter

from deva_ftio import FtioError, Tracks
from deva_ftio.io.frames import FolderFrames
from deva_ftio.io.masks import png
from deva_ftio.io.masks.annotations import FolderAnnotations
from deva_ftio.io.masks.reader import read_masks, read_tracks
from deva_ftio.io.video import Video
from deva_ftio.outputs.pngs import PALETTE, write_long_ids
from deva_ftio.sources.masks import MasksSettings, MasksSource
from tests.support import moving_box, save_frames, save_masks

PICTURES, MASKS = moving_box(5, (60, 80), size=20)
MASKS[:, 44:58, 4:24] = 2
BOX = np.uint8(MASKS == 1)
WHITE = 255 * BOX
ROWS, COLUMNS = np.indices((60, 80))
DISK = np.uint8(255) * (np.hypot(ROWS - 30, COLUMNS - 40) < 18)


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    return FolderFrames(save_frames(tmp_path_factory.mktemp("frames"), PICTURES))


def saved(folder, images):
    """One image serves for every frame."""
    folder.mkdir(parents=True, exist_ok=True)
    is_one = isinstance(images, Image.Image)
    for index, image in enumerate([images] * len(MASKS) if is_one else images):
        image = image if isinstance(image, Image.Image) else Image.fromarray(image)
        image.save(folder / f"{index:05}.png")
    return folder


def as_proposals(folder, frames):
    return read_masks(folder, frames)


def as_truth(folder, frames):
    return FolderAnnotations(folder).read(frames).tracks


either_role = pytest.mark.parametrize("read", [as_proposals, as_truth])


def coloured(masks, *colours):
    return np.array(colours, np.uint8)[masks]


def with_palette(masks, *colours, **info):
    images = [Image.fromarray(mask) for mask in masks]
    for image in images:
        image.putpalette(np.uint8(colours).tobytes())
        image.info.update(info)
    return images


def with_key(masks, transparency):
    images = [Image.fromarray(mask) for mask in masks]
    for image in images:
        image.info["transparency"] = transparency
    return images


def same_objects(tracks, masks):
    return np.array_equal(tracks, Tracks.from_frames(masks))


KINDS = {
    "grey": (MASKS * 100, [100, 200]),
    "16-bit": (MASKS.astype(np.uint16) * 30_000, [30_000, 60_000]),
    "RGB": (coloured(MASKS, (0, 0, 0), (1, 2, 3), (255, 255, 255)), [0x030201, 0xFFFFFF]),
    "opaque RGBA": (coloured(MASKS, (0, 0, 0, 255), (1, 2, 3, 255), (9, 0, 0, 255)), [0x030201, 9]),
    "overlay": (coloured(MASKS, (7, 7, 7, 0), (200, 0, 0, 90), (0, 1, 0, 255)), [200, 256]),
    "overlay on dimmed black": (
        coloured(MASKS, (0, 0, 0, 99), (5, 0, 0, 255), (6, 0, 0, 255)),
        [5, 6],
    ),
    "grey and alpha": (coloured(MASKS, (255, 0), (3, 255), (4, 255)), [3, 4]),
    "palette on white": (with_palette(MASKS, (255, 255, 255), (0, 0, 0), (9, 99, 9)), [1, 2]),
}


@either_role
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_png(tmp_path, frames, read, kind):
    images, ids = KINDS[kind]
    tracks = read(saved(tmp_path, images), frames)
    assert same_objects(tracks, MASKS)
    assert tracks.source_ids[1:].tolist() == ids


SHAPES_IN_ALPHA = {
    "black": coloured(BOX, (0, 0, 0, 0), (0, 0, 0, 255)),
    "white": coloured(BOX, (255, 255, 255, 0), (255, 255, 255, 255)),
    "faint": coloured(BOX, (0, 0, 0, 0), (0, 0, 0, 1)),
    "grey": coloured(BOX, (0, 0), (0, 255)),
    "palette": with_palette(BOX, (0, 0, 0), (0, 0, 0), transparency=0),
    "transparent white": with_key(255 - WHITE, 255),
    "transparent green": with_key(coloured(BOX, (0, 255, 0), (0, 0, 0)), (0, 255, 0)),
}


@either_role
@pytest.mark.parametrize("kind", SHAPES_IN_ALPHA)
def test_a_shape_in_alpha(tmp_path, frames, read, kind):
    assert np.array_equal(read(saved(tmp_path, SHAPES_IN_ALPHA[kind]), frames), BOX)


def test_soft_alpha_is_cut_at_half(tmp_path, frames):
    alpha = np.array(Image.fromarray(DISK).filter(ImageFilter.GaussianBlur(3)))
    image = Image.fromarray(np.dstack([np.full((60, 80, 3), 200, np.uint8), alpha]))
    assert np.array_equal(as_truth(saved(tmp_path, image), frames)[0], alpha >= 128)


def smooth(image, method=Image.Resampling.BICUBIC, factor=2):
    return Image.fromarray(image[::factor, ::factor]).resize((80, 60), method)


def through_jpeg(image):
    Image.fromarray(image).save(buffer := BytesIO(), "JPEG")
    return Image.open(buffer).copy()


TWO_COLOURS = coloured(MASKS, (0, 0, 0), (250, 50, 80), (50, 220, 255))
PHOTO = np.array(Image.fromarray(PICTURES[0]).filter(ImageFilter.GaussianBlur(1)))
REFUSED = {
    "bicubic": (smooth(WHITE[0]), "soft"),
    "Lanczos": (smooth(DISK, Image.Resampling.LANCZOS, 4), "soft"),
    "bilinear colours": (smooth(TWO_COLOURS[0], Image.Resampling.BILINEAR), "soft"),
    "bilinear ids": (smooth(MASKS[0], Image.Resampling.BILINEAR), "soft"),
    "antialiased": (
        Image.fromarray(DISK.repeat(3, 0).repeat(3, 1)[1:, 1:]).resize((80, 60)),
        "soft",
    ),
    "blurred": (Image.fromarray(DISK).filter(ImageFilter.GaussianBlur(4)), "soft"),
    "soft, then quantised": (smooth(DISK).convert("RGB").quantize(16), "soft"),
    "once a JPEG": (through_jpeg(DISK), "soft"),
    "colours that were once a JPEG": (through_jpeg(TWO_COLOURS[0]), "soft"),
    "a picture": (Image.fromarray(PHOTO), "picture"),
    "a cut-out": (Image.fromarray(np.dstack([PHOTO, DISK])), "alpha"),
    "ids in alpha": (coloured(MASKS, (0, 0), (0, 128), (0, 255)), "levels of alpha"),
    "black among colours": (coloured(MASKS, (0, 0), (0, 255), (9, 255)), "black may be an object"),
    "inverted": (255 - WHITE, "background"),
    "inverted alpha": (coloured(BOX, (0, 0, 0, 255), (0, 0, 0, 0)), "background"),
    "inverted palette": (with_palette(1 - BOX, (0, 0, 0), (255, 255, 255)), "background"),
    "white as entry 0": (with_palette(1 - BOX, (255, 255, 255), (0, 0, 0)), "Entry 0"),
    "an object as entry 0": (with_palette(1 - BOX, (255, 0, 0), (90, 60, 9)), "Entry 0"),
    "transparent entry 1": (with_palette(1 - BOX, (0, 0, 0), (9, 9, 9), transparency=1), "not 0"),
}


@either_role
@pytest.mark.parametrize("kind", REFUSED)
def test_pixels_that_may_mean_two_things_are_refused(tmp_path, frames, read, kind):
    images, cause = REFUSED[kind]
    with pytest.raises(FtioError, match=cause) as refusal:
        read(saved(tmp_path, images), frames)
    assert "00000.png" in str(refusal.value)


@pytest.mark.parametrize("ground", [(120, 72, 40), (255, 255, 255), (1, 1, 1)])
def test_proposals_may_cover_the_frame_but_truth_needs_a_background(tmp_path, frames, ground):
    folder = saved(tmp_path, coloured(MASKS, ground, (250, 50, 80), (50, 220, 255)))
    assert as_proposals(folder, frames).count == 3
    with pytest.raises(FtioError, match="background"):
        as_truth(folder, frames)


RANDOM = np.random.default_rng(0)
DENSE = {
    "a grid of small cells": np.uint8(1 + ROWS // 4 * 16 + COLUMNS // 5),
    "stripes": np.uint8(1 + COLUMNS),
    "rings": np.uint8(np.hypot(ROWS - 30, COLUMNS - 40) // 3 + 1),
    "thin lines": np.uint8((COLUMNS % 8 == 0) * (COLUMNS * 3 + 9)),
    "random ids": RANDOM.integers(0, 20, (60, 80), np.uint8),
    "random long ids": RANDOM.integers(0, 256, (30, 40, 3), np.uint8).repeat(2, 0).repeat(2, 1),
}


@either_role
@pytest.mark.parametrize("kind", DENSE)
def test_dense_ids_are_not_taken_for_shades(tmp_path, frames, read, kind):
    ids = DENSE[kind] if DENSE[kind].ndim == 2 else DENSE[kind] @ [1, 256, 65536]
    tracks = read(saved(tmp_path, Image.fromarray(DENSE[kind])), frames)
    assert np.array_equal(tracks.source_ids[tracks[0]], ids)


def test_a_palette_says_that_a_large_object_is_one(tmp_path, frames):
    assert same_objects(as_truth(save_masks(tmp_path / "a", 1 - BOX), frames), 1 - BOX)
    assert same_objects(as_truth(save_masks(tmp_path / "b/1", 1 - BOX).parent, frames), 1 - BOX)


def banded(first, second, band):
    masks = np.uint8([0, first, second])[MASKS]
    masks[:, :3] = band
    return masks


@pytest.mark.parametrize(
    ("images", "objects", "has_void"),
    [
        (banded(1, 2, 255), [1, 2], True),
        (with_palette(banded(1, 200, 255), *PALETTE), [1, 200], True),
        (np.stack([banded(1, 2, 255)] * 3, axis=3), [1, 2], True),
        (PALETTE[banded(1, 2, 255)], [128, 128 << 8], True),
        (banded(128, 255, 0), [128, 255], False),
        (banded(254, 255, 0), [254, 255], False),
        (banded(1, 254, 255), [1, 254, 255], False),
        (WHITE, [255], False),
    ],
)
def test_what_is_void(tmp_path, frames, images, objects, has_void):
    truth = FolderAnnotations(saved(tmp_path, images)).read(frames)
    assert (list(truth.objects), truth.void is not None) == (objects, has_void)
    assert truth.object_tracks().source_ids[1:].tolist() == objects


def test_a_folder_for_each_object(tmp_path, frames):
    saved(tmp_path / "003", BOX.astype(bool))
    save_masks(tmp_path / "007", np.ones_like(MASKS[:3]))
    tracks = as_proposals(tmp_path, frames)
    assert np.array_equal(tracks.source_ids[np.asarray(tracks)] == 3, BOX)  # smaller in front
    assert tracks.appearances[tracks.source_ids == 7] == 3


@pytest.mark.parametrize(("images", "cause"), [(MASKS, "several values"), (~WHITE, "background")])
def test_a_folder_for_one_object_holds_one_on_black(tmp_path, frames, images, cause):
    saved(tmp_path / "001", images)
    with pytest.raises(FtioError, match=cause):
        as_proposals(tmp_path, frames)


@pytest.mark.parametrize("threads", [1, 8])
def test_both_decoders_read_saved_proposals_back(tmp_path, frames, monkeypatch, threads):
    monkeypatch.setattr(png, "thread_budget", lambda: threads)
    ids = np.array([0, 1, 1 << 8, 1 << 16, 0xFFFFFF])[RANDOM.integers(0, 5, (5, 60, 80))]
    write_long_ids(tmp_path, frames.names, tracks := Tracks.from_frames(ids))
    read = as_proposals(tmp_path, frames)
    assert np.array_equal(read.source_ids[np.asarray(read)], ids)
    assert np.array_equal(read.maps[0].lengths, tracks.maps[0].lengths)


def test_empty_proposals_are_said_to_be_so(tmp_path, frames, monkeypatch):
    warnings = []
    monkeypatch.setattr(
        "deva_ftio.sources.masks.log.warning", lambda *words: warnings.append(words)
    )
    save_masks(tmp_path / "clip", 0 * MASKS)
    assert MasksSource(MasksSettings(tmp_path)).proposals(Video("clip", frames)).count == 0
    assert "empty in every frame" in warnings[0][0]


def huge_png(side):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT" + zlib.compress(b"")) + chunk(b"IEND")


def reorder_palette(file):
    """As an optimiser does. Pillow's `quantize` is no test of it, as it may keep the order."""
    Image.open(file).remap_palette([0, 2, 1]).save(file)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda file: file.unlink(), "is missing"),
        (lambda file: file.write_bytes(file.read_bytes()[:-40]), "is damaged"),
        (lambda file: file.write_bytes(b""), "is damaged"),
        (lambda file: file.write_bytes(huge_png(10_000)), "past the limit"),
        (lambda file: file.write_bytes(huge_png(200_000)), "past the limit"),
        (lambda file: Image.new("P", (9, 9)).save(file), "is 9×9, but"),
        (lambda file: Image.new("L", (80, 60)).save(file, "JPEG"), "is a JPEG"),
        (lambda file: Image.open(file).convert("RGB").save(file), "cannot be matched"),
        (lambda file: Image.open(file).convert("L").save(file), "cannot be matched"),
        (reorder_palette, "another palette"),
    ],
)
def test_a_bad_mask_is_named(tmp_path, frames, damage, message):
    damage(save_masks(tmp_path, MASKS) / "00004.png")
    with pytest.raises(FtioError, match=rf"00004\.png.*{message}"):
        as_proposals(tmp_path, frames)


@pytest.mark.parametrize("threads", [1, 8])
def test_both_decoders_refuse_a_file_that_was_cut_off(tmp_path, monkeypatch, threads):
    monkeypatch.setattr(png, "thread_budget", lambda: threads)
    file = saved(tmp_path, TWO_COLOURS) / "00000.png"
    file.write_bytes(file.read_bytes()[:-60])
    with pytest.raises(FtioError, match="is damaged"):
        read_tracks([file], (60, 80))
