"""Which folder holds a video's masks, and which mask belongs to which frame."""

import json
import pickle
import shutil
import zipfile

import numpy as np
import pytest

from deva_ftio import FtioError
from deva_ftio.io.datasets.catalogue import open_dataset
from deva_ftio.io.datasets.settings import OwnVideos
from deva_ftio.io.frames import FolderFrames
from deva_ftio.io.masks.names import masks_by_frame
from deva_ftio.io.sampling import Sampling
from deva_ftio.io.video import Video
from deva_ftio.io.zips import folder_or_zip
from deva_ftio.outputs.pngs import palette_png
from deva_ftio.sources.deva.detections import DetectionFiles
from tests.support import save_frames

PICTURES = np.zeros((4, 8, 8, 3), np.uint8)
MASK = palette_png(np.uint8([[0] * 8] * 6 + [[1] * 4 + [2] * 4] * 2))


def put(folder, *names):
    for name in names:
        file = folder / (name if "." in name else f"{name}.png")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(MASK)
    return folder


def paired(tmp_path, frames, masks, **sampling):
    clip = FolderFrames(put(tmp_path / "clip", *frames.split()), Sampling(**sampling))
    found = masks_by_frame(put(tmp_path / "masks", *masks.split()), clip)
    return {clip.names[index]: file.stem for index, file in found.items()}


@pytest.mark.parametrize(
    ("frames", "masks", "pairs"),
    [
        ("00 01", "00 01.PNG", {"00": "00", "01": "01"}),
        ("00 01", "mask_0 mask_1 plot_1 legend", {"00": "mask_0", "01": "mask_1"}),
        ("0 5 10", "00 10", {"0": "00", "10": "10"}),
        ("0 1 2", "1", {"1": "1"}),
        ("0 1", "0 1 preview 0_copy plot_2024 ._0.png Thumbs.db pred.json", {"0": "0", "1": "1"}),
        ("0 1", "0 0.jpg 1.jpg", {"0": "0"}),
        ("a b", "b", {"b": "b"}),
        ("é0 é1", "e\u03010", {"é0": "e\u03010"}),
    ],
)
def test_masks_go_by_name_or_number_and_clutter_is_ignored(tmp_path, frames, masks, pairs):
    assert paired(tmp_path, frames, masks) == pairs


def test_masks_of_frames_that_are_not_picked_are_no_fault(tmp_path):
    pairs = paired(tmp_path, "0 1 2 3 4", "0 1 2 3 4", stride=2, start=1, end=4, fps=1)
    assert pairs == {"1": "1", "3": "3"}


@pytest.mark.parametrize(
    ("frames", "masks", "message"),
    [
        ("1 2 3", "0 1 2 3", r"0\.png belongs to no frame"),
        ("0 1 2", "1 2 3", r"3\.png belongs to no frame.*numbered 1\.png to 3\.png"),
        ("1 2 3", "m_00 m_02", r"m_00\.png belongs to no frame"),
        ("0 1", "0 1 2 3", "more masks than frames"),
        ("0 5", "0 3", r"3\.png belongs to no frame"),
        ("0 1", "0 00 1", "same frame"),
        ("0 1", "mask_0 mask_1 vis_0 vis_1", "same frame"),
        ("0 1 2", "0 mask_2", r"mask_2\.png may be a mask"),
        ("a b", "a c", r"c\.png may be a mask"),
        ("0 1 2", "0 2.jpg", r"2\.jpg is not a PNG"),
        ("0 1", "m0.jpg m1.jpg", "JPEG's compression"),
    ],
)
def test_no_mask_is_left_without_its_frame(tmp_path, frames, masks, message):
    with pytest.raises(FtioError, match=message):
        paired(tmp_path, frames, masks)


def open_videos(tmp_path, names, videos=None, truth=None):
    for name in names:
        save_frames(tmp_path / "videos" / name, PICTURES)
    return open_dataset(OwnVideos(path=tmp_path / "videos", videos=videos, truth=truth)).videos


@pytest.mark.parametrize(
    "folder",
    ["clip", ".", "Annotations", "Annotations/clip", "masks", "val/pan_pred/clip", "a/b/clip"],
)
def test_the_layouts_of_other_trackers(tmp_path, folder):
    (video,) = open_videos(tmp_path, ["clip"])
    expected = put(tmp_path / "out" / folder, "00000")
    assert video.masks_in(tmp_path / "out", "source.path") == expected


@pytest.mark.parametrize(
    ("names", "videos", "files", "root"),
    [
        ("ab", None, ["a/00000", "B_/00000"], "."),
        ("ab", None, ["00000"], "."),
        ("ab", None, ["a/00000", "old/b/00000"], "."),
        ("ab", None, ["masks/a/00000", "proposals/b/00000"], "."),
        ("a", None, ["b/00000", "c/00000"], "."),
        (["1", "2"], ("1",), ["2/00000"], "."),
        ("ab", ("a",), ["b/00000"], "b"),
    ],
)
def test_every_video_finds_its_own_truth(tmp_path, names, videos, files, root):
    truth = put(tmp_path / "truth", *files) / root
    with pytest.raises(FtioError, match=r"has no masks for.*dataset\.truth"):
        open_videos(tmp_path, names, videos, truth)


@pytest.mark.parametrize("root", [".", "a"])
def test_videos_that_are_left_out_need_no_truth(tmp_path, root):
    truth = put(tmp_path / "truth", "a/00001", "a/00003", "other/00077") / root
    (video,) = open_videos(tmp_path, "ab", ("a",), truth)
    assert video.read_truth().frame_indices == (1, 3)


def zipped(tmp_path, *files, listing=None):
    folder = put(tmp_path / "content", *files)
    if listing:
        frames = [{"segments_info": [{"id": 2}]}] * 4
        videos = [{"video_id": "clip", "annotations": frames}]
        (folder / listing).write_text(json.dumps({"annotations": videos}))
    return folder.with_name(shutil.make_archive(tmp_path / "all", "zip", folder).split("/")[-1])


def detections(tmp_path, archive):
    video = Video("clip", FolderFrames(save_frames(tmp_path / "clip", PICTURES)))
    return DetectionFiles(archive, None, video, [0])


def test_detections_in_one_of_several_splits(tmp_path):
    files = "davis/val/pan_pred/clip/00000", "davis/test/pan_pred/other/00000"
    clutter = "davis/test/pred.json", "davis/plot.png"
    archive = zipped(tmp_path, *files, *clutter, listing="davis/val/pred.json")
    assert detections(tmp_path, archive).read(0).ids == [2]


@pytest.mark.parametrize("folders", [("Annotations", "pan_pred"), (".", "pan_pred"), ("a", "b")])
def test_two_folders_of_detections_are_refused(tmp_path, folders):
    archive = zipped(tmp_path, *(f"{folder}/clip/00000.png" for folder in folders))
    with pytest.raises(FtioError, match=f"Both .*{folders[0]}.* and .*{folders[1]}"):
        detections(tmp_path, archive)


def test_a_zipped_folder_of_a_lone_videos_masks(tmp_path):
    (video,) = open_videos(tmp_path, ["clip"])
    root = folder_or_zip(zipped(tmp_path, "all/00000", "__MACOSX/all/._00000.png"), "results")
    assert list(masks_by_frame(video.masks_in(root, "results"), video.frames)) == [0]


def test_a_zips_index_is_read_once_and_again_when_it_changes(tmp_path, monkeypatch):
    archive, opened, original = zipped(tmp_path, "a/0", "b/0"), [], zipfile.ZipFile.__init__
    with monkeypatch.context() as patch:
        patch.setattr(zipfile.ZipFile, "__init__", lambda *a: opened.append(original(*a)))
        for name in "ab":
            folder = pickle.loads(pickle.dumps(folder_or_zip(archive, "results") / name))
            assert [file.read_bytes() for file in folder.iterdir()] == [MASK]
    assert len(opened) == 1
    assert (folder_or_zip(zipped(tmp_path, "c/0"), "results") / "c").is_dir()
