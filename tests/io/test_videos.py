"""Frames and video files as people have them."""

import pickle
import shutil

import numpy as np
import pytest
from PIL import Image

from deva_ftio import FtioError
from deva_ftio.core.cuts import find_cuts
from deva_ftio.io.datasets.catalogue import open_dataset
from deva_ftio.io.datasets.settings import Davis17Val, OwnVideos
from deva_ftio.io.video_files.frames import FileFrames
from tests.support import moving_box, sample_names, sample_video, save_frames, save_video, textured

PICTURES, _ = moving_box(12, (41, 71), size=10)


def frames_of(path, **settings):
    (video,) = open_dataset(OwnVideos(path=path, **settings)).videos
    return video.frames


def test_frames_in_natural_order_among_clutter(tmp_path):
    folder = save_frames(tmp_path / "Nächte (1) [a]", PICTURES, "frame{}.PNG")
    for clutter in (".DS_Store", "._frame0.PNG", "Thumbs.db"):
        (folder / clutter).write_bytes(b"\0\5")
    frames = frames_of(folder)
    assert frames.names[1:3] == ("frame1", "frame2")
    assert np.array_equal(list(frames), PICTURES)


def test_grey_rgba_and_turned_frames(tmp_path):
    Image.fromarray(PICTURES[0]).convert("RGBA").save(tmp_path / "1.png")
    Image.fromarray(PICTURES[0]).convert("L").save(tmp_path / "2.jpeg")
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(PICTURES[0])).save(
        tmp_path / "0.JPG", exif=exif, quality=100, subsampling=0
    )
    turned, rgba, grey = frames_of(tmp_path)
    assert np.abs(turned.astype(int) - PICTURES[0]).max() < 6
    assert np.array_equal(rgba, PICTURES[0])
    assert grey.shape == PICTURES[0].shape


def test_frames_of_mixed_sizes_or_cut_off(tmp_path):
    save_frames(tmp_path, [PICTURES[0], PICTURES[1, 1:], PICTURES[2]])
    (tmp_path / "00002.jpg").write_bytes((tmp_path / "00002.jpg").read_bytes()[:-300])
    with pytest.raises(FtioError, match=r"00001\.jpg is 71×40, but"):
        frames_of(tmp_path)[1]
    with pytest.raises(FtioError, match=r"00002\.jpg is damaged"):
        frames_of(tmp_path)[2]


def test_variable_rate_and_odd_size(tmp_path):
    stamps = [0, 10, 20, 500, 510, 900, 1000, 1001, 1500, 1600, 3000, 3040]
    path = save_video(tmp_path / "a:b.mp4", PICTURES, stamps=stamps)
    assert np.array_equal(list(frames_of(path)), PICTURES)
    assert frames_of(path, start=0.5, end=1.5, stride=2).names == ("00003", "00005", "00007")
    with pytest.raises(FtioError, match="No frame lies between"):
        len(frames_of(path, start=4))


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_phones_rotation_tag(tmp_path, turns):
    stored = np.rot90(PICTURES, -turns, axes=(1, 2))
    frames = frames_of(save_video(tmp_path / "a.MOV", stored, rotation=90 * turns))
    assert frames.shape == (41, 71)
    assert np.array_equal(list(frames), PICTURES)


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mp4", "libx264"), ("a.mkv", "libx264"), ("a.ts", "libx264"), ("a.avi", "libx264"),
     ("a.h264", "libx264"), ("a.avi", "mpeg4"), ("a.mpg", "mpeg2video"), ("a.webm", "libvpx")],
)  # fmt: skip
def test_any_order_of_reading_gives_the_same_frames(tmp_path, name, codec):
    canvas = textured((48, 400), 0)
    pictures = [canvas[:, shift : shift + 64] for shift in range(200)]
    path = save_video(
        tmp_path / name, pictures, codec, g="30", bf="0" if codec == "libvpx" else "2"
    )
    in_order = list(FileFrames(path))
    assert len(in_order) == 200
    frames = pickle.loads(pickle.dumps(FileFrames(path)))
    for index in [199, 3, 130, 129, 60, 30, 29, 198, *range(199, -1, -7)]:
        assert np.array_equal(frames[index], in_order[index]), index


def test_a_file_that_is_cut_off_or_no_video(tmp_path):
    whole = save_video(
        tmp_path / "a.mp4", PICTURES, container={"movflags": "faststart"}
    ).read_bytes()
    for content in (whole[: len(whole) * 9 // 10], b"<html>", b""):
        (tmp_path / "b.mp4").write_bytes(content)
        with pytest.raises(FtioError, match=r"b\.mp4 cannot be read"):
            list(frames_of(tmp_path / "b.mp4"))


def test_tags_that_are_not_utf8(tmp_path):
    path = save_video(tmp_path / "a.mp4", PICTURES)
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"L\xe4vf"))
    assert np.array_equal(list(frames_of(path)), PICTURES)


def test_a_folder_of_either(tmp_path):
    save_video(tmp_path / "clip10.mp4", PICTURES)
    save_video(tmp_path / "clip2.mkv", PICTURES)
    save_frames(tmp_path / "2024.01", PICTURES[:1])
    Image.fromarray(PICTURES[0]).save(tmp_path / "cover.jpg")
    videos = open_dataset(OwnVideos(path=tmp_path)).videos
    assert [video.name for video in videos] == ["clip2", "clip10", "2024.01"]
    shutil.copy(tmp_path / "clip2.mkv", tmp_path / "clip10.mkv")
    with pytest.raises(FtioError, match="2 videos named clip10"):
        open_dataset(OwnVideos(path=tmp_path))


def test_lists_of_videos_as_editors_save_them(davis):
    listing = davis / "ImageSets/2017/val.txt"
    listing.write_bytes(b"\xef\xbb\xbfant \r\n\r\nbee\r\nant")
    assert [video.name for video in open_dataset(Davis17Val(davis)).videos] == ["ant", "bee"]
    listing.write_text("ant\n", "utf-16")
    with pytest.raises(FtioError, match="save it as UTF-8"):
        open_dataset(Davis17Val(davis))
    listing.write_text("../../ant\n")
    with pytest.raises(FtioError, match="is a path"):
        open_dataset(Davis17Val(davis))


def test_neither_task_takes_the_others_truth(davis):
    with pytest.raises(FtioError, match="Annotations/480p is missing"):
        open_dataset(Davis17Val(davis), "semi-supervised")


@pytest.mark.sample
def test_cuts_between_real_videos_are_found_and_none_within():
    videos = [sample_video(name).frames for name in sample_names()]
    pictures = [picture[::4, ::4].copy() for frames in videos for picture in frames]
    assert list(find_cuts(pictures)) == np.cumsum([len(frames) for frames in videos])[:-1].tolist()
