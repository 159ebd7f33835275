import importlib.util
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support import SAMPLE, make_davis

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def installed(*modules):
    return all(importlib.util.find_spec(module) for module in modules)


def has_deva_checkout():
    spec = importlib.util.find_spec("deva")
    folders = spec.submodule_search_locations if spec else None
    return installed("torch", "torchvision", "pulp", "supervision") and any(
        (Path(folder).parent / "evaluation").is_dir() for folder in folders or ()
    )


def has_gpu():
    return installed("torch") and importlib.import_module("torch").cuda.is_available()


NEEDS = {
    "sample": (SAMPLE.is_dir, "the DAVIS sample in ../shared"),
    "deva": (has_deva_checkout, "the test-deva extra and a DEVA checkout on PYTHONPATH"),
    "sam2": (lambda: installed("torch", "torchvision", "transformers"), "the sam2 extra"),
    "guide": (lambda: installed("torch", "timm"), "the guide extra"),
    "gpu": (has_gpu, "a CUDA device"),
    "ffmpeg": (lambda: shutil.which("ffmpeg"), "the ffmpeg program on PATH"),
    "consumers": (
        lambda: installed("supervision", "datumaro", "motmetrics", "pandas"),
        "the test-exports extra",
    ),
    "review": (lambda: installed("starlette", "uvicorn"), "the review extra"),
    "browser": (lambda: shutil.which("chromium"), "Chromium on PATH"),
}


def pytest_runtest_setup(item):
    for marker, (is_there, what) in NEEDS.items():
        if item.get_closest_marker(marker) and not is_there():
            pytest.skip(f"needs {what}")


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    """No test reads or fills the user's own cache."""
    monkeypatch.setenv("DEVA_FTIO_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def davis(tmp_path):
    return make_davis(tmp_path / "davis")


@pytest.fixture(scope="session")
def random_weights(tmp_path_factory):
    """A checkpoint of DEVA's real network."""
    import torch

    from deva_ftio.sources.deva.adapter import build_network
    from deva_ftio.sources.deva.settings import DevaSettings

    file = tmp_path_factory.mktemp("weights") / "random.pth"
    torch.manual_seed(0)
    torch.save(build_network(DevaSettings()).state_dict(), file)
    yield file
    file.unlink()
