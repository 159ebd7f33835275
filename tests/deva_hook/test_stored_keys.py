"""DEVA's proposals take hours to make, so the keys under which 0.1.0 cached them may not change."""

import pytest

from deva_ftio.io.cache import PROPOSALS, Cache
from deva_ftio.io.datasets.catalogue import open_dataset
from deva_ftio.io.datasets.settings import OwnVideos
from deva_ftio.networks.hardware import Hardware
from deva_ftio.sources.deva import installation
from deva_ftio.sources.deva.settings import DevaSettings
from deva_ftio.sources.deva.source import DevaSource

# Keys follow the files' bytes, so no encoder may have a hand in them. Both are 2×2 pixels.
PNG = bytes.fromhex(
    "89504e470d0a1a0a0000000d494844520000000200000002080000000057dd52f8000000"
    "0e49444154789c636464606260000000170005931c40310000000049454e44ae426082"
)
Y4M = b"YUV4MPEG2 W2 H2 F25:1 Ip A1:1 C420jpeg\n" + 3 * b"FRAME\n\x10\x20\x30\x40\x80\x80"

FILES = {
    "clip.y4m": Y4M,
    "weights.pth": b"weights",
    "DEVA/deva/inference/inference_core.py": b"inference",
    "DEVA/deva/model/network.py": b"model",
    **{f"{name}/clip/{i:05}.png": PNG for name in (".", "plain", "listed") for i in range(3)},
    **{f"listed/clip/{i:05}.json": b'[{"id": 7}, {"id": 1}]' for i in range(3)},
}


@pytest.mark.parametrize(
    ("frames", "detections", "is_mixed", "entry"),
    [
        ("clip", "plain", False, "7d1c14f9f789827a5dc1ddbcbabfa791"),
        ("clip", "listed", True, "afbd65422c530285829168d52bd4708f"),
        ("clip.y4m", "plain", True, "7205188c4937cef7f9f6caed959742aa"),
    ],
)
def test_an_entry_of_0_1_0_is_found(tmp_path, monkeypatch, frames, detections, is_mixed, entry):
    for name, content in {**FILES, f"cache/entries/proposals/{entry}.entry": b""}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    monkeypatch.setattr(installation, "package_folder", lambda: tmp_path / "DEVA/deva")
    (video,) = open_dataset(OwnVideos(path=tmp_path / frames)).videos
    settings = DevaSettings(detections=tmp_path / detections, weights=tmp_path / "weights.pth")
    source = DevaSource(settings, Hardware("cpu", is_mixed), is_benchmark=True)
    assert Cache(tmp_path / "cache").holds(PROPOSALS, source.fingerprint(video))
