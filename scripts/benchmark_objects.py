"""source=sam2 on a folder in DAVIS's layout: accuracy, time and memory of the whole command.

python scripts/benchmark_objects.py DAVIS [--videos a b] [--beside CHECKOUT] [--long 3000]
"""

import argparse
import json
import resource
import tempfile
from itertools import cycle
from pathlib import Path

from stopwatch import Command, once, python

RUN = "import runpy, sys; sys.path.insert(0, path := sys.argv.pop(1)); runpy.run_path(path + '/eval_ftio.py', run_name='__main__')"  # noqa: E501
HERE = Path(__file__).parents[1]
# What source=sam2 sets by itself today, so that an older release does the same job.
AS_FOR_A_VIDEO = ("method=ftio_plus", "selection.max_objects=salient", "precision=mixed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path)
    parser.add_argument("--videos", nargs="+", help="only these")
    parser.add_argument("--beside", type=Path, help="a checkout of another release, to run too")
    parser.add_argument("--long", type=int, help="instead, one video played to and fro this long")
    arguments = parser.parse_args()
    root = arguments.root.absolute()
    names = arguments.videos or (root / "ImageSets/2017/val.txt").read_text().split()
    frames = {name: sorted((root / "JPEGImages/480p" / name).glob("*.jpg")) for name in names}
    if arguments.long:
        for length in (arguments.long // 10, arguments.long):
            run_long(frames[names[0]], length)
        return
    dataset = ("dataset=davis17_val", f"dataset.root={root}", f"dataset.videos=[{','.join(names)}]")
    runs = {"defaults": (HERE, ()), "experiment=fast": (HERE, ("experiment=fast",))}
    if arguments.beside:
        runs[str(arguments.beside)] = (arguments.beside.absolute(), AS_FOR_A_VIDEO)
    for title, (checkout, overrides) in runs.items():
        command = python(RUN, checkout, *dataset, "source=sam2", *overrides)
        measure(title, command, sum(map(len, frames.values())))


def run_long(frames: list[Path], length: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for index, frame in zip(range(length), cycle([*frames, *frames[-2:0:-1]])):
            Path(folder, f"{index:06}.jpg").symlink_to(frame)
        measure(f"{length} frames", python(RUN, HERE, folder), length)


def measure(title: str, command: Command, frames: int) -> None:
    """Run with no cache, and print the scores if there are any, and the cost of a frame."""
    with tempfile.TemporaryDirectory() as folder:
        before = cpu_seconds()
        seconds, megabytes = once([*command, f"out={folder}/out", f"cache={folder}/cache"])
        line = f"{seconds / frames:.2f} s and {(cpu_seconds() - before) / frames:.2f} CPU-s a frame"
        print(f"{title:<24} {line}, {megabytes:.0f} MB", *scores_in(Path(folder, "out")), sep=", ")


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def scores_in(out: Path) -> list[str]:
    file = out / "scores.json"
    scores = json.loads(file.read_bytes()) if file.exists() else {}
    return [f"{key} {scores[key]:.1f}" for key in ("J&F", "foreground_iou") if key in scores]


if __name__ == "__main__":
    main()
