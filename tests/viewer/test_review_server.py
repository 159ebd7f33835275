"""The review server's guards, and the command that starts it."""

import signal
import subprocess
import sys
from urllib.parse import quote, urlsplit

import pytest

from deva_ftio.core.errors import FtioError
from tests.viewer.serving import VIDEO, act, request, served, small_run

pytestmark = pytest.mark.review


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return small_run(tmp_path_factory.mktemp("review"), "cache=null")


@pytest.fixture
def address(out):
    with served(out) as address:
        yield address
    (out / "edits.yaml").unlink(missing_ok=True)


def test_every_request_needs_the_token_the_host_and_the_origin(address, out):
    parts = urlsplit(address)
    assert parts.hostname == "127.0.0.1"
    drop = f'{{"action": "apply", "video": "{VIDEO}", "edit": {{"drop": "p1"}}}}'
    for path, body in (("", None), (f"report/{quote(VIDEO)}/0.jpg", None), ("action", drop)):
        assert request(f"http://{parts.netloc}/", path, body)[0] == 403
        assert request(address[:-2] + "/", path, body)[0] == 403
        for host in ("example.com", f"localhost.example.com:{parts.port}"):
            assert request(address, path, body, Host=host, Origin=f"http://{host}")[0] == 403
        for origin in ("http://example.com", "null", "http://127.0.0.1:1"):
            assert request(address, path, body, Origin=origin)[0] == 403
        assert not (out / "edits.yaml").exists()
        # A tunnel may give the server another port.
        tunnel = {"Host": "localhost:9", "Origin": "http://localhost:9"}
        assert request(address, path, body, **tunnel)[0] == 200


def test_it_serves_and_reads_no_file_by_name(address, out):
    video = quote(VIDEO)
    for path in (
        "run.json",
        "../out/run.json",
        "report/../run.json",
        "report/%2e%2e/run.json",
        f"report/{video}/..%2f..%2frun.json",
        f"report/{video}/6.jpg",
        f"report/{video}/-1.jpg",
    ):
        assert request(address, path)[0] == 404
    drawing = {"frame": 0, "mask": str(out.parent / "proposals/00000.png")}
    assert "Expected `array`" in act(address, "apply", edit={"add": drawing})["problem"]
    assert (
        "frame's size"
        in act(address, "apply", edit={"add": drawing | {"mask": [0, 10**12]}})["problem"]
    )
    assert request(address, "action", "{}", **{"Content-Length": "9000000"})[0] == 403


def test_a_wrong_edit_or_a_stale_undo_changes_nothing(address, out):
    assert "p9" in act(address, "apply", edit={"drop": "p9"})["problem"]
    assert not (out / "edits.yaml").exists()
    stale = act(address, "apply", edit={"drop": "p1"})["revision"]
    act(address, "apply", edit={"drop": "p2"})
    assert "another tab" in act(address, "undo", revision=stale)["problem"]
    assert act(address, "status")["edits"] == [{"drop": "p1"}, {"drop": "p2"}]


def test_edits_typed_meanwhile_are_taken_up_and_their_text_is_kept(address, out):
    act(address, "apply", edit={"drop": "p1"})
    typed = f'"{VIDEO}":\n  - drop: p2  # a shadow\n'
    (out / "edits.yaml").write_text(typed)
    assert act(address, "apply", edit={"drop": "p3"})["edits"] == [{"drop": "p2"}, {"drop": "p3"}]
    assert typed in [file.read_text() for file in out.glob(".deva_ftio/earlier/edits-*.yaml")]


def test_a_folder_has_one_server(address, out):
    with pytest.raises(FtioError, match="being reviewed already"), served(out):
        pass


def test_the_command_prints_its_address_and_ends_on_ctrl_c(out):
    main = "from deva_ftio.cli.review import main; main()"
    words = [sys.executable, "-c", main, out.name, "browser=false"]
    with subprocess.Popen(words, cwd=out.parent, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split()[-1]
            assert act(address, "status")["isSaved"]
        finally:
            server.send_signal(signal.SIGINT)
        assert server.wait(60) == 0
