import os
import shutil
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from deva_ftio.core.errors import FtioError
from deva_ftio.networks.sam2 import weights as model
from deva_ftio.networks.sam2.settings import DetectorSettings, RetrackSettings
from tests.sam2.clips import CPU, two_balls
from tests.support import command, save_frames


def weights_in(folder, content=b"weights"):
    folder.mkdir(parents=True)
    (folder / "config.json").write_text("{}")
    (folder / "model.safetensors").write_bytes(content)
    return str(folder)


@pytest.fixture
def empty_hub():
    """The environment for a hub that has nothing, and the requests that it got."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        yield os.environ | {"HF_ENDPOINT": address, "no_proxy": "127.0.0.1"}, requests
        server.shutdown()


def run_on_a_frame(folder, *overrides, **options):
    save_frames(folder / "clip", two_balls(1)[0])
    clip = ("dataset=video", "dataset.path=clip", "source.image_size=128", "source.prompts=1")
    return command("run", *clip, "out=out", *overrides, cwd=folder, **options)


def test_a_folder_counts_by_content(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    weights_in(tmp_path / "a")
    same, other = weights_in(tmp_path / "b"), weights_in(tmp_path / "c", b"tuned")
    digests = [model.fingerprint(RetrackSettings(one)) for one in ("~/a", same, other)]
    assert digests[0] == digests[1] != digests[2] != model.fingerprint(RetrackSettings(other, 512))


@pytest.mark.parametrize("weights", ["nowhere", "./a/b", "/a/b", "a/b/c", "sam2.1_hiera_tiny.pt"])
def test_a_path_without_the_files_is_named(weights):
    problem = model.missing(DetectorSettings(weights))[-1]
    assert weights.lstrip(".") in problem
    assert "model.safetensors" in problem


@pytest.mark.sam2
def test_damaged_weights_are_named(tmp_path):
    from deva_ftio.sources.deva.point_grid import Detector

    with pytest.raises(FtioError, match="cut-off is damaged"):
        Detector(DetectorSettings(weights_in(tmp_path / "cut-off")), CPU)


@pytest.mark.sam2
def test_weights_with_parts_missing_are_refused(tmp_path):
    import torch
    from safetensors.torch import save_file

    from deva_ftio.sources.deva.point_grid import Detector

    shutil.copy(model.weights_folder(DetectorSettings().weights) / "config.json", tmp_path)
    save_file({"no_object_pointer": torch.zeros(1, 256)}, tmp_path / "model.safetensors")
    with pytest.raises(FtioError, match="parts of the model are missing"):
        Detector(DetectorSettings(str(tmp_path)), CPU)


@pytest.mark.sam2
def test_a_name_that_the_hub_lacks_is_explained(tmp_path, empty_hub):
    environment, requests = empty_hub
    done = run_on_a_frame(tmp_path, "source.weights=no/such", env=environment, succeeds=False)
    assert "no/such, are not a folder and could not be downloaded" in done.stderr
    assert requests


@pytest.mark.sam2
def test_cached_weights_need_no_hub(tmp_path, empty_hub):
    environment, requests = empty_hub
    model.weights_folder(DetectorSettings().weights)
    run_on_a_frame(tmp_path, env=environment)
    assert not requests
