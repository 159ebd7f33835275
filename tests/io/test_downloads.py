import io
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from deva_ftio.core.errors import FtioError
from deva_ftio.io.datasets.catalogue import open_dataset
from deva_ftio.io.datasets.settings import Davis17Val
from deva_ftio.io.downloads import download, download_and_unpack
from deva_ftio.io.files import downloads_folder

REMEDY = "fetch it by hand."
PIXELS = bytes(range(256)) * 4000


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


ARCHIVE = zipped({"DAVIS/dog/00000.jpg": PIXELS})
BROKEN = {
    "cut off": ((200, ARCHIVE[:5000], len(ARCHIVE)), "cut off"),
    "cut off, of no stated length": ((200, ARCHIVE[:5000], None), "cut off"),
    "empty": ((200, b"", 0), "cut off"),
    "not found": ((404, b"gone", 4), "404"),
    "web page": ((200, b"\n<!DOCTYPE html><p>Sign in", None), "web page"),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        status, body, length = self.server.answer
        self.send_response(status)
        if length is not None:
            self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answer, server.requests = (200, ARCHIVE, len(ARCHIVE)), 0
        server.url = f"http://127.0.0.1:{server.server_port}/data.zip"
        threading.Thread(target=server.serve_forever, args=(0.002,)).start()
        yield server
        server.shutdown()


def stored():
    files = downloads_folder().rglob("*")
    return [file for file in files if file.is_file() and file.suffix != ".lock"]


def test_a_file_is_fetched_once(server):
    file = download(server.url, remedy=REMEDY)
    assert file.read_bytes() == ARCHIVE
    assert download(server.url, remedy=REMEDY) == file
    assert (server.requests, stored()) == (1, [file])


def test_davis_is_fetched_where_no_root_is_given(server, monkeypatch):
    archive = zipped(
        {"DAVIS/ImageSets/2017/val.txt": "dog\n", "DAVIS/JPEGImages/480p/dog/0.jpg": ""}
    )
    server.answer = 200, archive, len(archive)
    monkeypatch.setattr(
        "deva_ftio.io.datasets.davis.ARCHIVES_URL", server.url.removesuffix("data.zip")
    )
    (video,) = open_dataset(Davis17Val()).videos
    assert (video.name, video.frames.names) == ("dog", ("0",))


def test_parallel_runs_share_one_download_and_keep_no_zip(server):
    with ThreadPoolExecutor(4) as pool:
        (folder,) = set(pool.map(lambda _: download_and_unpack(server.url, remedy=REMEDY), "1234"))
    assert (folder / "DAVIS/dog/00000.jpg").read_bytes() == PIXELS
    assert (server.requests, len(stored())) == (1, 1)


@pytest.mark.parametrize("fetch", [download, download_and_unpack])
@pytest.mark.parametrize("fault", BROKEN)
def test_a_broken_download_is_explained_and_not_kept(server, fetch, fault):
    whole = server.answer
    server.answer, reason = BROKEN[fault]
    with pytest.raises(FtioError, match=f"{server.url}.*{reason}.*{REMEDY}"):
        fetch(server.url, remedy=REMEDY)
    assert not stored()
    server.answer = whole
    assert fetch(server.url, remedy=REMEDY).exists()


def test_a_zip_with_a_damaged_member_is_not_kept(server):
    server.answer = (200, ARCHIVE[:5000] + b"damage" + ARCHIVE[5006:], len(ARCHIVE))
    with pytest.raises(FtioError, match="CRC"):
        download_and_unpack(server.url, remedy=REMEDY)
    assert not stored()


def test_unpacking_stays_inside_its_folder(server, tmp_path):
    server.answer = (200, zipped({"../../up.txt": "1", f"{tmp_path}/root.txt": "2"}), None)
    folder = download_and_unpack(server.url, remedy=REMEDY)
    assert [file.is_relative_to(folder) for file in stored()] == [True, True]
    assert not list(tmp_path.iterdir())


def test_what_a_killed_run_left_is_cleared(server):
    folder = download_and_unpack(server.url, remedy=REMEDY)
    folder.rename(folder.with_name(f".{folder.name}.partial"))
    assert download_and_unpack(server.url, remedy=REMEDY) == folder
    assert stored() == [folder / "DAVIS/dog/00000.jpg"]


def test_a_known_checksum_is_checked(server, monkeypatch):
    monkeypatch.setattr(
        "deva_ftio.io.datasets.davis.ARCHIVES_URL", server.url.removesuffix("data.zip")
    )
    with pytest.raises(FtioError, match=r"checksum.*e3d0b5b7.*dataset\.root"):
        open_dataset(Davis17Val(), "semi-supervised")
    assert not stored()
    assert download_and_unpack(server.url, remedy=REMEDY, sha256=sha256(ARCHIVE).hexdigest())
