"""Frames that are image files or the pages of a TIFF."""

import os
import pickle

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from deva_ftio import FtioError
from deva_ftio.io.folders import IMAGE_SUFFIXES, files_in
from deva_ftio.io.frame_order import in_frame_order
from deva_ftio.io.frames import FolderFrames
from deva_ftio.io.sampling import Sampling
from deva_ftio.io.tiff_stacks import TiffFrames
from tests.clips import difference, numbered
from tests.support import save_frames, textured

PICTURES = numbered(6)


def order_of(folder, names):
    for name in names:
        (folder / f"{name}.png").touch()
    return [file.stem for file in in_frame_order(files_in(folder, IMAGE_SUFFIXES))]


def save_stack(path, pages, **options):
    first, *others = map(Image.fromarray, pages)
    first.save(path, save_all=True, append_images=others, **options)
    return path


@pytest.mark.parametrize(
    "names",
    [
        [str(round(100 + 0.04 * step, 2)) for step in range(30)],
        [f"cam2_t{0.25 * step:g}s" for step in range(9)],
        [str(0.25 * step) for step in range(9)],
        [str(step / 30) for step in range(40)],
        [str(0.1 * step) for step in range(12)],
        ["9,875", "10,0", "10,125", "10,25"],
        [f"{shot}.{frame}" for shot in (1, 2) for frame in range(1, 13)],
        [f"take1.{frame}" for frame in range(5, 40, 10)],
        [f"1.{frame:02}" for frame in range(8, 103)],
        [f"2024.01.{day}" for day in range(8, 13)],
    ],
    ids=lambda names: names[1],
)
def test_decimals_and_counters_in_names(tmp_path, names):
    assert order_of(tmp_path, names) == names


def test_names_that_could_be_either_are_refused(tmp_path):
    with pytest.raises(FtioError, match=r"order of .* is unclear"):
        order_of(tmp_path, ["1.2", "1.13", "1.57"])


def test_a_name_that_is_not_utf8_is_refused_at_once(tmp_path):
    save_frames(tmp_path, PICTURES, os.fsdecode(b"caf\xe9{}.png"))
    with pytest.raises(FtioError, match="is not UTF-8"):
        len(FolderFrames(tmp_path))


@pytest.mark.parametrize("suffix", ["tif", "png", "jpg", "webp"])
@pytest.mark.parametrize("orientation", range(2, 9))
def test_orientation_tags(tmp_path, suffix, orientation):
    image, path = Image.fromarray(textured((120, 200), 0)), tmp_path / f"0.{suffix}"
    image.getexif()[0x0112] = orientation
    options = {"compression": "tiff_lzw"} if suffix == "tif" else {"quality": 100}
    image.save(path, exif=image.getexif(), **options)
    for frames in [FolderFrames(tmp_path)] + [TiffFrames(path)] * (suffix == "tif"):
        assert difference(frames[0], ImageOps.exif_transpose(image)) < 5
        assert frames.shape == frames[0].shape[:2]


def test_a_tiff_stack(tmp_path):
    path = save_stack(tmp_path / "a.tif", PICTURES, compression="tiff_lzw")
    frames = TiffFrames(path, Sampling(stride=2))
    assert np.array_equal([frames[2], frames[0]], PICTURES[[4, 0]])
    assert pickle.loads(pickle.dumps(frames)).names == ("00000", "00002", "00004")
    frames.close()
    with pytest.raises(FtioError, match="a stack of 6 pages"):
        FolderFrames(tmp_path)[0]


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
def test_a_tiff_stack_that_is_cut_off(tmp_path, compression):
    path = save_stack(tmp_path / "a.tif", PICTURES, compression=compression)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    with pytest.raises(FtioError, match=r"a\.tif is damaged"):
        len(TiffFrames(path))


def test_a_thumbnail_is_no_page(tmp_path):
    save_stack(tmp_path / "0.tif", [PICTURES[0], PICTURES[0, ::4, ::4]], tiffinfo={254: 1})
    assert np.array_equal(FolderFrames(tmp_path)[0], PICTURES[0])


@pytest.mark.parametrize(
    ("dtype", "channels"), [("uint16", 0), ("uint16", slice(3)), ("int16", 0), ("float32", 0)]
)
def test_deep_frames_share_one_range(tmp_path, dtype, channels):
    pictures = PICTURES.copy()
    pictures[2] //= 2  # a darker frame must stay darker
    values = pictures[..., channels].astype(dtype) + (-100 if dtype == "int16" else 7430)
    values[:, 40, 40] = 30_000  # a hot pixel
    pages = [page[..., ::-1] if page.ndim == 3 else page for page in values]
    (tmp_path / "frames").mkdir()
    for index, page in enumerate(pages):
        cv2.imwrite(str(tmp_path / f"frames/{index}.tif"), page)
    cv2.imwritemulti(str(tmp_path / "stack.tif"), pages)
    for frames in (FolderFrames(tmp_path / "frames"), TiffFrames(tmp_path / "stack.tif")):
        shown = np.array(list(frames))[..., channels]
        assert np.array_equal(shown[:, :40], pictures[:, :40, :, channels])


def test_digests_that_stored_proposals_rest_on(tmp_path):
    """The expected values are release 0.1.0's. PGM is written by hand, so its bytes never vary."""

    def digest(name, values, **sampling):
        (tmp_path / name).mkdir()
        for index in range(4):
            header = b"P5 4 2 %d\n" % np.iinfo(values.dtype).max
            (tmp_path / name / f"{index}.png").write_bytes(
                header + np.roll(values, index).tobytes()
            )
        return FolderFrames(tmp_path / name, Sampling(**sampling)).digest

    ramp = np.arange(8)
    assert digest("plain", (30 * ramp).astype("u1")) == "885b730025436ec6d32bce8ab53df23c"
    assert (
        digest("picked", (30 * ramp).astype("u1"), size=1, stride=2, start=0.01)
        == "740f79cc3ece95027ac629b769cc724b"
    )
    assert digest("wide", (9000 * ramp).astype(">u2")) == "0fea6504de0fdc62490287a0ef776cd4"
    assert digest("narrow", (7000 + ramp).astype(">u2")) != "312399c8681a20772b51dee44e4129b5"
