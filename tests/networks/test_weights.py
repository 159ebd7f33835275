import shutil
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from deva_ftio.core.errors import FtioError
from deva_ftio.networks.sam2 import weights
from deva_ftio.networks.sam2.settings import NetworkSettings
from tests.sam2.clips import CPU


def weights_in(folder, content=b"weights"):
    folder.mkdir(parents=True)
    (folder / "config.json").write_text("{}")
    (folder / "model.safetensors").write_bytes(content)
    return str(folder)


def load(name):
    from deva_ftio.networks.sam2.model import load_model

    return load_model(NetworkSettings(str(name)), CPU)


@pytest.fixture
def empty_hub(monkeypatch):
    """The requests that a hub gets which has nothing."""
    from huggingface_hub import constants

    weights.weights_of(NetworkSettings()).folder()
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append(self.headers["User-Agent"])
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield requests
        server.shutdown()


@pytest.mark.sam2
def test_the_fingerprint_follows_content_settings_and_revision(tmp_path, monkeypatch):
    def fingerprint(*settings):
        return weights.fingerprint_on(NetworkSettings(*settings), CPU)

    monkeypatch.setenv("HOME", str(tmp_path))
    weights_in(tmp_path / "a")
    same, other = weights_in(tmp_path / "b"), weights_in(tmp_path / "c", b"tuned")
    first = fingerprint("~/a")
    assert first == fingerprint(same) != fingerprint(other) != fingerprint(other, 512)
    monkeypatch.setattr(weights, "_REVISION", 0)
    assert fingerprint(same) != first


@pytest.mark.parametrize("name", ["nowhere", "./a/b", "/a/b", "a/b/c", "sam2.1_hiera_tiny.pt"])
def test_a_path_without_the_files_is_named(name):
    problem = weights.missing(NetworkSettings(name))[-1]
    assert name.lstrip(".") in problem
    assert "model.safetensors" in problem


@pytest.mark.sam2
def test_damaged_weights_are_named(tmp_path):
    with pytest.raises(FtioError, match="cut-off is damaged"):
        load(weights_in(tmp_path / "cut-off"))


@pytest.mark.sam2
def test_weights_with_parts_missing_are_refused(tmp_path):
    import torch
    from safetensors.torch import save_file

    shutil.copy(weights.weights_of(NetworkSettings()).folder() / "config.json", tmp_path)
    save_file({"no_object_pointer": torch.zeros(1, 256)}, tmp_path / "model.safetensors")
    with pytest.raises(FtioError, match="for videos are missing"):
        load(tmp_path)


@pytest.mark.sam2
def test_a_name_that_the_hub_lacks_is_explained_and_the_machine_is_not_described(empty_hub):
    with pytest.raises(FtioError, match="no/such, are not a folder and could not be downloaded"):
        load("no/such")
    assert empty_hub
    assert not any("torch" in agent for agent in empty_hub)


@pytest.mark.sam2
def test_cached_weights_need_no_hub(empty_hub):
    weights.fingerprint_on(NetworkSettings(), CPU)
    load(NetworkSettings().weights)
    assert not empty_hub
