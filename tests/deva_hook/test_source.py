"""All that happens before tracking, which needs neither torch nor DEVA."""

import json
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest

from deva_ftio.core.errors import FtioError
from deva_ftio.io.frames import FolderFrames
from deva_ftio.io.sampling import Sampling
from deva_ftio.io.video import Video
from deva_ftio.networks.hardware import Hardware
from deva_ftio.sources.deva import installation
from deva_ftio.sources.deva.detections import DetectionFiles
from deva_ftio.sources.deva.settings import DevaSettings
from deva_ftio.sources.deva.source import DevaSource
from tests.deva_hook.clips import Clip, drawn_clip, write_ids
from tests.support import CHECKOUT


@pytest.fixture
def clip(tmp_path):
    return drawn_clip(tmp_path / "clip")


@pytest.fixture
def third_party(tmp_path, monkeypatch):
    """An empty one, on a machine without DEVA."""
    monkeypatch.setattr(installation, "THIRD_PARTY", tmp_path / "third_party")
    monkeypatch.setattr(installation, "find_spec", lambda name: None)
    return tmp_path / "third_party"


def touch(file):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.touch()
    return file


def test_importing_the_source_loads_neither_torch_nor_deva():
    code = (
        "import sys, deva_ftio.sources.deva.source; assert not {'torch', 'deva'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", code], cwd=CHECKOUT, check=True)


def test_all_that_is_missing_is_listed_at_once(tmp_path, third_party):
    settings = DevaSettings(weights=tmp_path / "typo.pth")
    code, detections, weights = DevaSource(settings, Hardware(), is_benchmark=True).missing()
    assert 'pip install ".[deva]"' in code
    assert installation.DETECTIONS_URL in detections
    assert "source.detections=" in detections
    assert "typo.pth" in weights


@pytest.mark.parametrize(("is_benchmark", "detect"), [(False, False), (True, True)])
def test_detections_are_not_missing_where_sam_makes_them(is_benchmark, detect):
    source = DevaSource(DevaSettings(detect=detect), Hardware(), is_benchmark=is_benchmark)
    assert "detections" not in " ".join(source.missing())


def test_a_checkout_and_weights_in_third_party_are_found(third_party, monkeypatch):
    touch(third_party / "DEVA/deva/inference/inference_core.py")
    weights = touch(third_party / "DEVA/saves/DEVA-propagation.pth")
    monkeypatch.setattr(sys, "path", [])
    installation.make_importable()
    assert sys.path == [str(third_party / "DEVA")]
    assert installation.default_weights() == weights


def test_weights_are_downloaded_only_if_none_are_given(clip, third_party, monkeypatch):
    urls = []
    monkeypatch.setattr(installation, "download", lambda url, **_: urls.append(url) or clip.weights)
    clip.source().prepare([clip.video])
    assert not urls
    clip.source(weights=None).prepare([clip.video])
    assert urls == [installation.WEIGHTS_URL]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_voting_frames": 1}, "temporal_setting=online"),
        ({"min_mid_term_frames": 10}, "max_mid_term_frames must be more"),
        ({"detect": True, "detections": "here"}, "give one of them"),
        ({"json_path": "pred.json"}, "add source.detections"),
        ({"temporal_setting": "offline"}, "semionline"),
    ],
)
def test_settings_that_cannot_work_are_refused(options, message):
    with pytest.raises(FtioError, match=message):
        DevaSettings(**options)


def test_a_missing_detection_is_an_error_only_on_a_frame_that_is_used(clip):
    before = clip.source().fingerprint(clip.video)
    clip.mask_file(3).unlink()
    assert clip.source().fingerprint(clip.video) == before
    clip.mask_file(6).unlink()
    clip.source(temporal_setting="online").prepare([clip.video])
    with pytest.raises(FtioError, match=r"00006\.png is missing.*also at fault for other"):
        clip.source().prepare([clip.video, Video("other", clip.video.frames)])


def test_the_fingerprint_follows_content_and_not_paths(clip, tmp_path):
    def fingerprint(**options):
        return clip.source(**options).fingerprint(clip.video)

    copy = Clip(shutil.copytree(clip.root, tmp_path / "copy"))
    assert pickle.loads(pickle.dumps(copy.source())).fingerprint(copy.video) == fingerprint()

    seen = [fingerprint(), fingerprint(top_k=9), fingerprint(hardware=Hardware("cpu", True))]
    for change in (
        lambda: clip.weights.write_bytes(b"other weights"),
        lambda: shutil.copy(clip.mask_file(0), clip.mask_file(1)),
        lambda: shutil.copy(clip.frames / "clip/00000.jpg", clip.frames / "clip/00004.jpg"),
        lambda: clip.list_segments("beside"),
        lambda: clip.list_segments("beside", lambda ids: ids[::-1]),
    ):
        change()
        seen.append(fingerprint())
    assert len(set(seen)) == len(seen)


@pytest.mark.parametrize("form", ["beside", "global"])
@pytest.mark.parametrize("wrapper", [".", "detections"])
def test_a_zip_reads_as_its_folder(clip, form, wrapper):
    clip.list_segments(form, lambda ids: ids[::-1])
    clip.move_under_pan_pred()
    root = clip.detections if wrapper == "." else clip.root
    archive = shutil.make_archive(clip.root / "all", "zip", root, wrapper)
    source = clip.source(detections=archive)
    assert source.fingerprint(clip.video) == clip.source().fingerprint(clip.video)
    files = DetectionFiles(source.settings.detections, None, clip.video, [5])
    assert files.read(5).ids == [2005, 1005]


def test_a_zip_that_was_cut_off_is_refused(clip):
    archive = clip.root / "all.zip"
    shutil.make_archive(clip.root / "all", "zip", clip.detections)
    archive.write_bytes(archive.read_bytes()[:-100])
    with pytest.raises(FtioError, match=r"all\.zip is neither a folder nor a whole zip"):
        clip.source(detections=archive).prepare([clip.video])


@pytest.mark.parametrize("has_names", [True, False])
def test_pred_json_follows_the_frames_that_are_picked(clip, has_names):
    clip.list_segments("global")
    file = (clip.detections / "pred.json").rename(clip.root / "elsewhere.json")
    if not has_names:
        file.write_text(file.read_text().replace("file_name", "unread"))
    video = Video("clip", FolderFrames(clip.frames / "clip", Sampling(stride=3)))
    assert DetectionFiles(clip.detections, file, video, [2]).read(2).ids == [1006, 2006]


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("clip/00000.json", [{"id": 1}], "00001.json is missing"),
        ("clip/00000.json", [{"area": 1}], "00000.json does not list segments.*id"),
        ("pred.json", {"annotations": []}, "pred.json does not list the frame '00000' of clip"),
    ],
)
def test_bad_json_is_named(clip, file, content, message):
    (clip.detections / file).write_text(json.dumps(content))
    with pytest.raises(FtioError, match=message):
        clip.source().prepare([clip.video])


def test_detections_of_another_shape_are_refused(clip):
    write_ids(clip.mask_file(0), np.ones((128, 96), int))
    with pytest.raises(FtioError, match=r"00000\.png is 96×128, but .* 128×96"):
        DetectionFiles(clip.detections, None, clip.video, [0]).read(0)
