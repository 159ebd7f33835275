"""The source as the pipeline uses it: its key, its checkpoints, and the real networks."""

import pickle

import numpy as np
import pytest

from deva_ftio.io.cache import Cache
from deva_ftio.io.frames import FolderFrames
from deva_ftio.io.video import Video
from deva_ftio.networks.detector.settings import DetectorSettings
from deva_ftio.networks.hardware import Hardware
from deva_ftio.sources.sam2 import source as source_module
from deva_ftio.sources.sam2 import stretches
from deva_ftio.sources.sam2.settings import Sam2Settings
from deva_ftio.sources.sam2.source import Sam2Source
from tests.sam2.scenes import CLASSES, Scene, Thing
from tests.support import sample_video, save_frames

MIXED = Hardware("cpu", mixed_precision=True)


def small_source(size=224, **detector):
    return Sam2Source(Sam2Settings(image_size=256), MIXED, DetectorSettings(size=size, **detector))


def video_of(folder, pictures):
    return Video("clip", FolderFrames(save_frames(folder, pictures, "{}.png")))


def test_a_killed_run_goes_on_from_its_last_stretch(tmp_path, monkeypatch, caplog):
    scene = Scene([Thing("person", 70, 35, speed=1)], 37)
    video, source = video_of(tmp_path / "clip", map(scene.__getitem__, range(37))), small_source()
    monkeypatch.setattr(stretches, "_KEY_FRAMES", 2)
    monkeypatch.setattr(source_module.detector_weights, "class_names", lambda _: CLASSES)
    monkeypatch.setattr(source, "_finder", lambda _, progress: scene.finder(progress.advance))
    vars(source)["_setup_digest"] = "stand-ins"
    caplog.set_level("INFO")
    whole = source.proposals(video)
    assert "clip: 13 of 37 frames, about 0:00:" in caplog.text

    def killed_at_frame_30(picture):
        if picture[0, 0, 0] == 30:
            raise KeyboardInterrupt
        return Scene.detect(scene, picture)

    scene.detect = killed_at_frame_30
    with pytest.raises(KeyboardInterrupt):
        source.resumable_proposals(video, Cache(tmp_path / "cache"))
    del scene.detect
    scene.detected.clear()
    assert source.resumable_proposals(video, Cache(tmp_path / "cache")).digest == whole.digest
    assert scene.detected == [24, 30, 36]


@pytest.mark.sam2
def test_the_key_follows_the_frames_the_detector_and_our_code(tmp_path, monkeypatch):
    pictures = np.random.default_rng(0).integers(0, 255, (2, 8, 8, 3), np.uint8)
    video, source = video_of(tmp_path / "a", pictures), small_source()
    usual = source.fingerprint(video)
    assert (
        pickle.loads(pickle.dumps(source)).fingerprint(video_of(tmp_path / "b", pictures)) == usual
    )
    assert source.fingerprint(video_of(tmp_path / "c", pictures[::-1])) != usual
    assert small_source(key_interval=3).fingerprint(video) != usual
    monkeypatch.setattr(source_module, "_REVISION", -1)
    assert small_source().fingerprint(video) != usual


@pytest.mark.sam2
@pytest.mark.sample
def test_a_real_car_is_the_one_subject(tmp_path):
    sample = sample_video("car-shadow")
    video = video_of(tmp_path, [sample.frames[t] for t in range(3)])
    tracks = small_source(size=480).proposals(video)
    subjects = {label: info for label, info in tracks.info.items() if info.is_subject}
    assert [(label, info.class_name) for label, info in subjects.items()] == [(1, "car")]
    found, car = np.array(tracks) == 1, np.array(sample.read_truth().tracks)[:3] > 0
    assert (found & car).sum() / (found | car).sum() > 0.9


@pytest.mark.sam2
@pytest.mark.parametrize("shape", [(1, 48, 64), (2, 1, 1), (2, 300, 2)])
def test_a_blank_video_of_any_size_has_no_subject(tmp_path, shape):
    pictures = np.full((*shape, 3), (20, 90, 200), np.uint8)
    tracks = small_source(size=64).proposals(video_of(tmp_path, pictures))
    assert np.array(tracks).shape == shape
    assert not any(info.is_subject for info in tracks.info.values())
