"""Kills, full disks, damaged caches and other people's files."""

import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from deva_ftio.cli.launchers import networks_that_fit
from deva_ftio.core.threads import set_thread_budget, thread_budget
from deva_ftio.io.cache import PROPOSALS, Cache
from deva_ftio.outputs import folder as out_folder
from deva_ftio.outputs.folder import RUN, open_out
from deva_ftio.pipeline.workers import Failure, keeping_workers, run_in_workers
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


def test_a_sweep_keeps_its_workers_replaces_a_dead_one_and_leaves_none():
    def workers_of_a_run():
        return set(dict(run_in_workers([(name, os.getpid) for name in "ab"], 2, 2)).values())

    with keeping_workers():
        first = workers_of_a_run()
        assert len(first) == 2 and workers_of_a_run() == first
        os.kill(min(first), signal.SIGKILL)
        later = workers_of_a_run()
        assert max(first) in later and min(first) not in later
    assert not any(map(psutil.pid_exists, first | later))


def test_a_file_that_all_videos_claim_is_read_once(tmp_path, monkeypatch):
    with open_out(tmp_path, RUN, []) as folder:
        (folder.staging / "shared.json").write_text("{}")
        folder.publish()
        read, digest = [], out_folder.digest_of_files
        monkeypatch.setattr(out_folder, "digest_of_files", lambda x: read.append(x) or digest(x))
        folder.claim(["shared.json"] * 50)
    assert len(read) == 1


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


INTERRUPT_OFTEN = """
import random, signal
from functools import partial
from deva_ftio.pipeline.workers import run_in_workers

signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGALRM, lambda *_: signal.raise_signal(signal.SIGINT))
random.seed(0)
for _ in range(200):
    try:
        signal.setitimer(signal.ITIMER_REAL, random.uniform(0.01, 0.03))
        for _ in run_in_workers(iter(lambda: ("video", partial(bytes, 1 << 21)), None), 9, 2):
            pass
    except KeyboardInterrupt:
        print("stopped")
"""


@posix
def test_an_interrupt_while_results_are_sent_never_hangs():
    printed = subprocess.check_output([sys.executable, "-c", INTERRUPT_OFTEN], timeout=100)
    assert printed.count(b"stopped") == 200


def test_a_fault_of_ours_in_a_worker_keeps_its_trace():
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        list(run_in_workers([(name, partial(divmod, 1, 0)) for name in "ab"], 2, 2))


def test_a_video_that_fails_keeps_its_earlier_masks_and_never_under_other_settings(tmp_path, davis):
    arguments = *from_masks(davis), "out=a", "report=false"
    command("run", *arguments, cwd=tmp_path)
    before = results_in(tmp_path / "a/masks/bee")
    (davis / "proposals/bee/00003.png").write_bytes(b"")
    command("run", *arguments, cwd=tmp_path, succeeds=False)
    assert results_in(tmp_path / "a/masks/bee") == before

    done = command("run", *arguments, "method=os", cwd=tmp_path, succeeds=False)
    earlier = tmp_path / "a/.deva_ftio/earlier"
    assert f"bee are now in {earlier}" in done.stdout
    assert not (tmp_path / "a/masks/bee").exists()
    assert results_in(earlier / "masks/bee") == before
    assert read_json(earlier / "runs/bee.json")["config"]["method"] == "ftio"


@pytest.mark.parametrize("ledger", ["sweep", "run"], ids=["today's sweep", "format 1"])
def test_a_run_spares_a_sweep_in_its_folder(tmp_path, ledger):
    command("run", "-m", "selection.alpha=1,2", "out=a", "compare=[]", cwd=tmp_path)
    (tmp_path / "a/.deva_ftio/sweep.json").rename(tmp_path / f"a/.deva_ftio/{ledger}.json")
    before = results_in(tmp_path / "a")
    command("run", "out=a", "report=false", cwd=tmp_path)
    assert "holds a job" in command("run", "out=a/1", cwd=tmp_path, succeeds=False).stderr
    assert before.items() < results_in(tmp_path / "a").items()


@posix
def test_an_out_whose_name_is_not_utf_8(tmp_path):
    out = os.fsdecode(b"caf\xe9")
    command("run", f"out={out}", cwd=tmp_path)
    assert read_json(tmp_path / out / "run.json")["config"]["out"].endswith(r"caf\udce9")


def test_the_files_that_vouch_for_a_run_go_first_and_come_last(tmp_path, monkeypatch):
    def publish(content):
        with open_out(tmp_path, RUN, []) as folder:
            for name in ("run.json", "scores.json", "a.png", "z.png"):
                (folder.staging / name).write_text(content)
            folder.publish()

    def move_one_and_die(source, target):
        Path(source).replace(target)
        raise KeyboardInterrupt

    publish("old")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("shutil.move", move_one_and_die)
        publish("new")
    assert not list(tmp_path.glob("*.json"))
    publish("again")
    assert {file.read_text() for file in tmp_path.glob("[a-z]*")} == {"again"}


@pytest.mark.parametrize(("gigabytes", "jobs"), [(1, 1), (7, 2)])
def test_memory_limits_the_jobs_that_run_a_network(monkeypatch, gigabytes, jobs):
    monkeypatch.setattr(
        psutil, "virtual_memory", lambda: SimpleNamespace(available=gigabytes * 1e9)
    )
    assert networks_that_fit() == jobs


def test_the_thread_budget_does_not_rest_on_opencv(monkeypatch):
    before = thread_budget()
    monkeypatch.setattr("cv2.getNumThreads", lambda: 64)
    set_thread_budget(3)
    assert thread_budget() == 3
    set_thread_budget(before)
