"""Exports as a run publishes them."""

import numpy as np
import pytest

from deva_ftio import FtioError, segment_video
from tests.clips import numbered
from tests.exports.scenes import MASKS, ODD_VIDEO
from tests.support import command, read_json, save_masks, save_video


@pytest.fixture
def clip(tmp_path):
    save_masks(tmp_path / "masks/clip", MASKS[ODD_VIDEO])
    return save_video(tmp_path / "clip.mp4", numbered(5), rate=1)


def test_a_time_range_and_two_exports(tmp_path, clip):
    given = clip, "source=masks", "source.path=masks", "method=none", "report=false", "out=out"
    command("run", *given, "dataset.start=00:03", "export=[mot,coco]", "workers=1", cwd=tmp_path)
    boxes = np.loadtxt(tmp_path / "out/exports/mot/clip.txt", delimiter=",")
    assert boxes[:, :2].tolist() == [[4, 1], [4, 2], [5, 1]]
    (video,) = read_json(tmp_path / "out/youtube_vis.json")["videos"]
    assert all(
        (tmp_path / "out/exports/coco/images" / one).is_file() for one in video["file_names"]
    )
    assert not (tmp_path / "out/.parts").exists()


def test_adding_an_export_keeps_the_others_and_the_users_files(tmp_path, clip):
    source = {"name": "masks", "path": tmp_path / "masks"}
    result, out = segment_video(clip, source=source, method="none", workers=1), tmp_path / "out"
    quick = {"report": False, "overlay": False, "youtube_vis": False}
    result.save(out, export=["cutout"], **quick)
    movie = out / "exports/cutout/clip.mov"
    written = movie.stat().st_mtime_ns
    result.save(out, export=["cutout"], **quick)
    result.save(out, export=["cutout", "yolo"], **quick)
    assert movie.stat().st_mtime_ns == written
    corrected = out / "exports/yolo/labels/clip_00002.txt"
    corrected.write_text("0 0.1 0.1 0.2 0.1 0.2 0.2\n")
    with pytest.raises(FtioError, match=r"clip_00002\.txt is in the way"):
        result.save(out, export=["yolo"], **quick)
