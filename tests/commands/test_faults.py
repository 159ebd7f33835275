"""Kills, full disks, damaged caches and other people's files."""

import os
import signal
import subprocess
import time
from functools import partial

import psutil
import pytest

from deva_ftio.io.cache import PROPOSALS, Cache
from deva_ftio.pipeline.workers import Failure, run_in_workers
from tests.support import command, command_line, from_masks, make_davis, read_json, results_in

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@posix
@pytest.mark.parametrize("how", ["kill", "ctrl-c"])
def test_an_interrupted_run_leaves_nothing_behind_and_can_be_finished(tmp_path, how):
    arguments = (
        *from_masks(make_davis(tmp_path / "davis", [f"v{i}" for i in range(30)])),
        "workers=2",
    )
    line = command_line("run", *arguments, "out=a")
    # A shell's background job, which the tests may be, passes on that Ctrl-C is ignored.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    run = psutil.Popen(
        line, cwd=tmp_path, start_new_session=True, stderr=subprocess.PIPE, preexec_fn=heed
    )
    wait_until(lambda: any(tmp_path.glob("a/.deva_ftio/staging/masks/*/*.png")))
    workers = run.children(recursive=True)
    if how == "kill":
        run.kill()
    else:
        os.killpg(run.pid, signal.SIGINT)
    assert b"Traceback" not in run.communicate()[1]
    assert run.returncode != 0
    assert len(workers) >= 2
    wait_until(lambda: all(map(is_gone, workers)))
    assert not results_in(tmp_path / "a")
    command("run", *arguments, "out=a", cwd=tmp_path)
    command("run", *arguments, "out=b", "cache=null", cwd=tmp_path)
    assert results_in(tmp_path / "a") == results_in(tmp_path / "b")


def test_a_worker_that_dies_costs_only_its_video():
    calls = [(str(n), partial(os._exit, 1) if n == 1 else partial(abs, -n)) for n in range(6)]
    results = dict(run_in_workers(calls, 6, 2))
    assert isinstance(results.pop("1"), Failure)
    assert results == {"0": 0, "2": 2, "3": 3, "4": 4, "5": 5}


@posix
def test_a_disk_that_takes_no_more_keeps_the_earlier_run(tmp_path, davis):
    import resource

    command("run", *from_masks(davis), "out=a", "method=os", cwd=tmp_path)
    before = results_in(tmp_path / "a")
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (9000, 9000))
    done = command(
        "run", *from_masks(davis), "out=a", cwd=tmp_path, succeeds=False, preexec_fn=limit
    )
    assert "write elsewhere" in done.stderr
    assert results_in(tmp_path / "a") == before


def test_folders_that_cannot_be_written(tmp_path):
    (tmp_path / "file").touch()
    assert "file/out" in command("run", "out=file/out", cwd=tmp_path, succeeds=False).stderr
    assert "going on without" in command("run", "cache=file/cache", cwd=tmp_path).stderr


def test_a_damaged_cache_and_a_changed_input(tmp_path, davis):
    arguments = *from_masks(davis), "cache=cache"
    command("run", *arguments, "out=a", cwd=tmp_path)
    for number, entry in enumerate(tmp_path.glob("cache/**/*.entry")):
        data = entry.read_bytes()
        entry.write_bytes(data[:-9] if number % 2 else data[:-1] + bytes([data[-1] ^ 1]))
    assert "was damaged" in command("run", *arguments, "out=b", cwd=tmp_path).stderr
    assert results_in(tmp_path / "a") == results_in(tmp_path / "b")

    changed = davis / "proposals/ant/00009.png"
    dates = changed.stat()
    changed.write_bytes((davis / "proposals/ant/00008.png").read_bytes())
    os.utime(changed, ns=(dates.st_atime_ns, dates.st_mtime_ns))
    command("run", *arguments, "out=b", cwd=tmp_path)
    assert read_json(tmp_path / "b/scores.json")["J&F"] < 100


def slowly_note(log):
    with log.open("a") as file:
        file.write("made\n")
    time.sleep(1)
    return 42


def test_of_racing_processes_one_makes_the_entry(tmp_path):
    fetch = partial(
        Cache(tmp_path).fetch, PROPOSALS, "key", int, partial(slowly_note, tmp_path / "log")
    )
    assert dict(run_in_workers([(name, fetch) for name in "abc"], 3, 3)) == dict.fromkeys("abc", 42)
    assert (tmp_path / "log").read_text() == "made\n"


def test_the_cache_keeps_to_its_limit_and_drops_proposals_last(tmp_path):
    cache = Cache(tmp_path, gigabytes=2500e-9)
    entries = [(PROPOSALS, 0), ("other", 1), ("other", 2), ("other", 3)]
    for kind, key in [*entries, ("other", 1)]:
        cache.fetch(kind, key, bytes, lambda: bytes(1000))
        time.sleep(0.02)
    (tmp_path / "entries/other/mine.txt").write_bytes(bytes(9000))
    cache.trim()
    assert [cache.holds(*entry) for entry in entries] == [True, True, False, False]
    assert (tmp_path / "entries/other/mine.txt").exists()


def test_an_older_run_is_replaced_and_the_users_files_stay(tmp_path, davis):
    command("run", *from_masks(davis), "out=a", cwd=tmp_path)
    mine = {"notes.txt": b"1", "masks/ant/mine.png": b"2", "masks/cat/00000.png": b"retouched"}
    for name, content in mine.items():
        (tmp_path / "a" / name).write_bytes(content)
    for out in "ab":
        command(
            "run",
            *from_masks(davis),
            f"out={out}",
            "dataset.videos=bee",
            "score=false",
            cwd=tmp_path,
        )
    assert results_in(tmp_path / "a") == results_in(tmp_path / "b") | mine
    done = command("run", *from_masks(davis), "out=a", cwd=tmp_path, succeeds=False)
    assert "masks/cat/00000.png is in the way" in done.stderr
    assert results_in(tmp_path / "a") == results_in(tmp_path / "b") | mine


def test_no_input_is_written_to(tmp_path, davis):
    command("run", *from_masks(davis), "out=a", cwd=tmp_path)
    (tmp_path / "link").symlink_to(davis)
    before = set(tmp_path.rglob("*")), results_in(tmp_path / "a")
    for arguments in (
        [f"out={davis}/proposals"],
        ["out=link/new"],
        ["out=b", f"cache={davis}/cache"],
        ["out=a", "source.path=a/masks"],
        ["out=link/new", "-m", "selection.alpha=1,2"],
    ):
        done = command("run", *from_masks(davis), *arguments, cwd=tmp_path, succeeds=False)
        assert "in the input" in done.stderr
    assert (set(tmp_path.rglob("*")), results_in(tmp_path / "a")) == before
