"""Each export, read back by a program from outside."""

import csv
import json
import tracemalloc
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from pycocotools import mask as coco_masks
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from deva_ftio import FtioError
from deva_ftio.core.label_map import LabelMap
from deva_ftio.io.frames import FolderFrames
from deva_ftio.outputs.exports import run_lengths
from deva_ftio.outputs.exports.polygons import polygon_of
from deva_ftio.outputs.exports.writer import Exports
from tests.clips import SHAPE, difference, numbers_of
from tests.exports.scenes import (
    CLASSES,
    FRAME_NUMBERS,
    MASKS,
    ODD_CLASS,
    ODD_VIDEO,
    PICTURES,
    TIMES,
    export,
    instances,
    make_videos,
    tracks_of,
)
from tests.support import read_json, save_frames

ALL = ("coco", "yolo", "mot", "cvat", "trajectories", "cutout")
pytestmark = pytest.mark.filterwarnings("ignore:__array__:DeprecationWarning")  # in pycocotools


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    return make_videos(tmp_path_factory.mktemp("input"))


@pytest.fixture(scope="module")
def out(tmp_path_factory, videos):
    return export(tmp_path_factory.mktemp("out"), ALL, videos, youtube_vis=True)


def files_in(folder):
    return {file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()}


@given(
    arrays(
        np.uint8, st.tuples(*[st.integers(1, 7)] * 2), elements=st.integers(0, 2), fill=st.nothing()
    )
)
def test_codes_and_polygons_of_any_mask(ids):
    for one in run_lengths.instances(LabelMap.from_array(ids)):
        mask, (left, top, width, height) = np.uint8(ids == one.label), one.box
        assert one.coco_code() == coco_masks.encode(np.asfortranarray(mask))["counts"].decode()
        assert np.array_equal(one.crop(), mask[top : top + height, left : left + width])
        polygon = polygon_of(mask)
        filled = cv2.fillPoly(np.zeros_like(mask), [polygon], 1)
        bridges = cv2.polylines(np.zeros_like(mask), [polygon], True, 1)
        assert len(polygon) >= 3
        assert np.array_equal(filled, mask | bridges)


def test_the_planned_files_are_those_written(out, videos):
    exports = Exports(ALL, youtube_vis=True)
    planned = (exports.planned_files(name, frames, out) for name, (frames, _) in videos.items())
    assert set().union(*planned) == files_in(out)


def test_coco_by_pycocotools(out):
    data = COCO(out / "exports/coco/annotations.json")
    wanted = [(video, *one) for video in MASKS for one in instances(video)]
    for found, (video, index, label, mask, box) in zip(data.anns.values(), wanted, strict=True):
        assert np.array_equal(data.annToMask(found), mask)
        assert (found["track_id"], found["bbox"], found["area"]) == (label, box, mask.sum())
        assert data.cats[found["category_id"]]["name"] == CLASSES[video][label]
        assert data.imgs[found["image_id"]]["frame_id"] == FRAME_NUMBERS[video][index]
    folder = out / "exports/coco/images"
    images = [np.array(Image.open(folder / image["file_name"])) for image in data.imgs.values()]
    assert numbers_of(images) == [3, 5, 7, 9, 11, 0, 1]
    assert {image.shape[:2] for image in images} == {SHAPE}
    evaluation = COCOeval(data, data.loadRes(json.loads(json.dumps(data.dataset["annotations"]))))
    evaluation.evaluate(), evaluation.accumulate(), evaluation.summarize()
    assert evaluation.stats[0] == pytest.approx(1)


def test_images_are_copied_only_if_every_reader_shows_them_alike(tmp_path):
    folder = save_frames(tmp_path / "in", PICTURES[:1], "{}.JPEG")
    exif = Image.Exif()
    exif[0x0112] = 3
    Image.fromarray(PICTURES[1, ::-1, ::-1]).save(folder / "1.png", exif=exif)
    Image.fromarray(PICTURES[2]).save(folder / "2.bmp")
    video = FolderFrames(folder), tracks_of(MASKS[ODD_VIDEO][:3])
    out = export(tmp_path / "out", ["coco"], {"a": video}, youtube_vis=True)
    images = out / "exports/coco/images/a"
    assert (images / "0.JPEG").read_bytes() == (folder / "0.JPEG").read_bytes()
    assert np.array_equal(Image.open(images / "1.png"), PICTURES[1])
    assert difference(Image.open(images / "2.jpg"), PICTURES[2]) < 8
    (described,) = read_json(out / "youtube_vis.json")["videos"]
    assert described["file_names"] == ["a/0.JPEG", "a/1.png", "a/2.bmp"]


def test_youtube_vis(out):
    data, results = (read_json(out / f"youtube_vis{end}.json") for end in ("", "_results"))
    images = read_json(out / "exports/coco/annotations.json")["images"]
    names = [name for video in data["videos"] for name in video["file_names"]]
    assert names == [image["file_name"] for image in images]
    assert names[::5] == [f"{ODD_VIDEO}/00003.jpg", "stills/shot0.png"]
    classes = {category["id"]: category["name"] for category in data["categories"]}
    for track, result in zip(data["annotations"], results, strict=True):
        assert result == {key: track[key] for key in result}
        video = data["videos"][result["video_id"] - 1]["name"]
        assert classes[result["category_id"]] == CLASSES[video][track["mask_id"]]
        columns = result["segmentations"], track["areas"], track["bboxes"], MASKS[video]
        for code, area, box, ids in zip(*columns, strict=True):
            if (mask := ids == track["mask_id"]).any():
                assert np.array_equal(coco_masks.decode(code), mask)
                assert (area, box) == (mask.sum(), coco_masks.toBbox(code).tolist())
            else:
                assert code is area is box is None
    known, flickering, _, steady = (result["score"] for result in results)
    assert (known, steady) == (0.9, 0.75)
    assert 0 < flickering < 0.2


def test_mots_masks(out):
    with (out / "exports/mot/classes.csv").open(encoding="utf-8") as file:
        names = {row["class_id"]: row["class"].lstrip("'") for row in csv.DictReader(file)}
    assert names["2"] == "person"
    for video in MASKS:
        lines = (out / f"exports/mot/masks/{video}.txt").read_text().splitlines()
        for line, (index, label, mask, _) in zip(lines, instances(video), strict=True):
            frame, id_, class_id, height, width, code = line.split(" ")
            assert (int(frame), int(id_)) == (FRAME_NUMBERS[video][index] + 1, label)
            assert names[class_id] == CLASSES[video][label]
            rle = {"size": [int(height), int(width)], "counts": code}
            assert np.array_equal(coco_masks.decode(rle), mask)


def test_cvat_marks_where_each_absence_begins(out):
    root = ElementTree.parse(out / f"exports/cvat/{ODD_VIDEO}.xml").getroot()
    keys = ("name", "size", "start_frame", "stop_frame", "frame_filter")
    assert [root.findtext(f"meta/task/{key}") for key in keys] == [
        ODD_VIDEO,
        "5",
        "3",
        "11",
        "step=2",
    ]
    tracks = {
        (track.get("id"), track.get("label")): [
            int(mask.get("frame")) * (-1 if mask.get("outside") == "1" else 1) for mask in track
        ]
        for track in root.iter("track")
    }
    assert tracks == {
        ("1", "person"): [3, 5, -7, 9, 11],
        ("2", "object"): [3, 5, -7, 9, -11],
        ("5", ODD_CLASS): [3, 5, -7],
    }


@pytest.mark.consumers
def test_cvat_by_datumaro(out):
    from datumaro.plugins.data_formats.cvat.base import CvatBase

    class TrackReader(CvatBase):
        """Datumaro 1.13 takes a mask's canvas from its <image>, which a track does not have."""

        @classmethod
        def _parse_shape_ann(cls, shape, categories, image):
            return super()._parse_shape_ann(shape, categories, {"height": 48, "width": 64})

    for video in MASKS:
        data = TrackReader(str(out / f"exports/cvat/{video}.xml"))
        (labels,) = data.categories().values()
        found = {
            (item.attributes["frame"], mask.attributes["track_id"]): mask
            for item in data
            for mask in item.annotations
            if not mask.attributes["outside"]
        }
        for index, label, mask, _ in instances(video):
            read = found.pop((FRAME_NUMBERS[video][index], label))
            assert np.array_equal(read.image, mask)
            assert labels[read.label].name == CLASSES[video][label]
        assert not found


@pytest.mark.consumers
def test_yolo_and_coco_by_supervision(out):
    from supervision import DetectionDataset

    yolo, coco = out / "exports/yolo", out / "exports/coco"
    images = yolo / yaml.safe_load((yolo / "data.yaml").read_text("ascii"))["train"]
    # A polygon reaches a second piece by a line, here over the 4 pixels between them.
    for data, bridge in [
        (DetectionDataset.from_yolo(*map(str, (images, yolo / "labels", yolo / "data.yaml"))), 4),
        (DetectionDataset.from_coco(f"{coco}/images", f"{coco}/annotations.json", True), 0),
    ]:
        assert len(data) == 7
        found = [(data.classes[one[3]], one[1]) for _, _, objects in data for one in objects]
        wanted = [(CLASSES[v][label], mask) for v in MASKS for _, label, mask, _ in instances(v)]
        assert [name for name, _ in found] == [name for name, _ in wanted]
        assert sum((a != b).sum() for (_, a), (_, b) in zip(found, wanted, strict=True)) == bridge


@pytest.mark.consumers
def test_mot_boxes_by_motmetrics(out):
    from motmetrics.io import loadtxt

    table = loadtxt(out / f"exports/mot/{ODD_VIDEO}.txt")
    numbers = FRAME_NUMBERS[ODD_VIDEO]
    assert table[["X", "Y", "Width", "Height"]].reset_index().to_numpy().tolist() == [
        [numbers[index] + 1, label, *box] for index, label, _, box in instances(ODD_VIDEO)
    ]
    assert table.xs(1, level="Id").Confidence.tolist() == [0.9, 0.25, 0.9, 0.9]


@pytest.mark.consumers
def test_trajectories_by_pandas(out):
    import pandas

    table = pandas.read_csv(out / "exports/trajectories.csv")
    assert ",".join(table) == "video,frame,time,id,class,x,y,left,top,width,height,area"
    as_text = {ODD_VIDEO: f"'{ODD_VIDEO}", ODD_CLASS: f"'{ODD_CLASS}"}  # or a spreadsheet runs them
    wanted = [(video, *one) for video in MASKS for one in instances(video)]
    for row, (video, index, label, mask, box) in zip(table.to_numpy(), wanted, strict=True):
        name, (ys, xs) = CLASSES[video][label], np.nonzero(mask)
        when = as_text.get(video, video), FRAME_NUMBERS[video][index], TIMES[video][index]
        what = label, as_text.get(name, name), xs.mean(), ys.mean(), *box, mask.sum()
        assert row.tolist() == pytest.approx([*when, *what], abs=1e-3)


def test_a_video_with_nothing_in_it(tmp_path, videos):
    empty = videos["stills"][0], tracks_of(MASKS["stills"] * 0)
    out = export(tmp_path, ALL, {"a": empty}, youtube_vis=True)
    data = COCO(out / "exports/coco/annotations.json")
    assert (len(data.imgs), len(data.anns)) == (2, 0)
    assert read_json(out / "youtube_vis_results.json") == []
    assert (out / "exports/yolo/labels/a_shot0.txt").read_text() == ""
    assert not list(ElementTree.parse(out / "exports/cvat/a.xml").iter("track"))


def test_a_video_that_failed_leaves_nothing(tmp_path, videos):
    Exports(ALL).write_video(tmp_path, "failed", *videos["stills"])
    export(tmp_path, ALL, {"stills": videos["stills"]})
    assert not [name for name in files_in(tmp_path) if "failed" in name]


def test_two_videos_never_share_an_image(tmp_path):
    tracks = tracks_of(MASKS["stills"])
    first = FolderFrames(save_frames(tmp_path / "a", PICTURES[:2], "b_{}.png"))
    second = FolderFrames(save_frames(tmp_path / "a_b", PICTURES[:2], "{}.png"))
    with pytest.raises(FtioError, match="rename a_b"):
        export(tmp_path / "out", ["yolo"], {"a": (first, tracks), "a_b": (second, tracks)})


def test_masks_are_never_all_in_memory(tmp_path, out):
    """`out` has done the imports, which would count too."""
    ids = np.uint8(np.indices((48, 64)).sum(axis=0) % 2)  # a checkerboard has the longest code

    def peak(count):
        pictures = np.zeros((count, *ids.shape, 3), np.uint8)
        video = FolderFrames(save_frames(tmp_path / str(count), pictures)), tracks_of([ids] * count)
        assert len(video[0]) == video[1].appearances[1]  # which a run has worked out by then
        tracemalloc.start()
        export(tmp_path / f"out{count}", ("coco", "mot", "cvat"), {"a": video}, youtube_vis=True)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(60) - peak(20) < 40 * ids.size / 2
