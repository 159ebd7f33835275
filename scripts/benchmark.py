"""Time the commands beside their peers on real video. The figures are in docs/figures.md."""

import argparse
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path
from statistics import median

from stopwatch import Command, floor, once, ours, python, race, show

# DEVA's package imports torch, which its cut does not need; the cut is not charged for that.
DEVA_CUT = """
import sys, types
sys.modules["deva"] = types.ModuleType("deva")
sys.modules["deva"].__path__ = [sys.argv[1] + "/deva"]
from deva.inference.postprocess_unsup_davis17 import limit_max_id
limit_max_id(sys.argv[2], "out")
"""
OFFICIAL = """
import os, sys; sys.path.insert(0, sys.argv[1])
from davis2017.evaluation import DAVISEvaluation
DAVISEvaluation(sys.argv[2], sys.argv[4], "val", os.listdir(sys.argv[3])).evaluate(sys.argv[3])
"""
VOS_BENCHMARK = """
import os, sys; sys.path.insert(0, sys.argv[1])
from vos_benchmark.benchmark import benchmark
os.mkdir("results")
for video in os.listdir(sys.argv[3]): os.symlink(f"{sys.argv[3]}/{video}", f"results/{video}")
benchmark([sys.argv[2]], ["results"], strict=False, num_processes=os.cpu_count())
"""
EMPTY_HYDRA = "import hydra; hydra.main(None, version_base='1.3')(lambda config: None)()"

BARE = ("out=out", "cache=null", "score=false", "report=false")


class Benchmark:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.sample: Path = arguments.sample
        self.proposals, self.frames = (
            self.sample / "proposals/whole",
            self.sample / "JPEGImages/480p",
        )

    def run(self, *overrides: str, program: str = "deva-ftio") -> Command:
        given = f"dataset.root={self.sample}", "source=masks", f"source.path={self.proposals}"
        return ours(program, "dataset=davis17_val", *given, *overrides)

    def race(self, title: str, commands: dict[str, Command], *, is_slow: bool = False) -> None:
        show(title, race(commands, 1 if is_slow else self.arguments.repeats))

    def methods(self) -> None:
        commands = {}
        if self.arguments.deva:
            commands["DEVA's limit_max_id"] = python(DEVA_CUT, self.arguments.deva, self.proposals)
        commands["floor, masks"] = floor(self.proposals)
        commands["floor, masks and frames"] = floor(self.proposals, self.frames)
        for method in ("os", "ftio", "ftio_plus"):
            commands[method] = self.run(*BARE, f"method={method}")
        commands["ftio, one worker"] = self.run(*BARE, "workers=1")
        commands["os, one worker"] = self.run(*BARE, "method=os", "workers=1")
        self.race("From PNGs to the zip, with no cache, scores or report", commands)

    def flow(self) -> None:
        video = f"dataset.videos={self.arguments.video}"
        commands = {
            flow: self.run(*BARE, video, f"consistency.flow={flow}") for flow in ("ilk", "dis")
        }
        self.race("The paper's flow and ours, on one video", commands, is_slow=True)

    def scoring(self) -> None:
        for name, task in (("rvos", "unsupervised"), ("osvos", "semi-supervised")):
            results, commands = self.sample / "scored" / name, {}
            if self.arguments.evaluator and task == "unsupervised":
                commands["official"] = python(
                    OFFICIAL, self.arguments.evaluator, self.sample, results, task
                )
            if self.arguments.vos_benchmark and task == "semi-supervised":
                truth = self.sample / "Annotations/480p"
                commands["vos-benchmark"] = python(
                    VOS_BENCHMARK, self.arguments.vos_benchmark, truth, results
                )
            videos = ",".join(folder.name for folder in results.iterdir())
            given = (
                f"results={results}",
                f"dataset.root={self.sample}",
                f"dataset.videos=[{videos}]",
            )
            commands["deva-ftio-score"] = ours("deva-ftio-score", *given, f"task={task}")
            self.race(f"Scoring {name}, {task}", commands, is_slow="official" in commands)

    def sweep(self) -> None:
        grid = "-m", "selection.alpha=1,3,5,13,50", "consistency.window=3,5,7"
        with tempfile.TemporaryDirectory() as warm:
            once(self.run(*grid, f"cache={warm}"))
            commands = {
                "one run, no report": self.run("cache=cold", "report=false"),
                "one run": self.run("cache=cold"),
                "one run, warm": self.run(f"cache={warm}"),
                "15 jobs": self.run(*grid, "cache=cold"),
                "15 jobs, warm": self.run(*grid, f"cache={warm}"),
            }
            self.race("Scored runs and the sweep", commands)

    def report(self) -> None:
        commands = {
            f"report={on}": self.run("method=os", "cache=null", f"report={on}")
            for on in ("false", "true")
        }
        self.race("The report, on the quickest scored run", commands)

    def start(self) -> None:
        commands = {"empty Hydra application": python(EMPTY_HYDRA, "--help")}
        for program in ("deva-ftio", "deva-ftio-score", "deva-ftio-table", "deva-ftio-guide"):
            commands[f"{program} --help"] = ours(program, "--help")
        self.race("Starting", commands | {"the demo": ours("deva-ftio", "cache=null")})

    def api(self) -> None:
        """Last, since the commands would inherit this process's peak memory."""
        import numpy as np

        import deva_ftio
        from deva_ftio.io.frames import FolderFrames
        from deva_ftio.io.masks.reader import read_tracks

        frames = FolderFrames(self.frames / self.arguments.video)
        files = sorted((self.proposals / self.arguments.video).iterdir())
        masks, pictures = (
            np.asarray(read_tracks(files, frames.shape), np.int32),
            np.array(list(frames)),
        )
        calls: dict[str, Callable[[], object]] = {
            "select": lambda: deva_ftio.select(masks),
            "ftio": lambda: deva_ftio.ftio(masks, pictures),
            "ftio_plus": lambda: deva_ftio.ftio_plus(masks, pictures),
        }
        print("\nPython calls on the arrays of one video")
        for name, call in calls.items():
            seconds = median(timeit.repeat(call, number=1, repeat=self.arguments.repeats))
            print(f"  {name:<44} {1000 * seconds / len(masks):8.2f} ms a frame")


def absolute(text: str) -> Path:
    return Path(text).absolute()


def main() -> None:
    parts = ("methods", "flow", "scoring", "sweep", "report", "start", "api")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sample", help="DAVIS's layout, with proposals/whole and scored/", type=absolute
    )
    for peer in ("deva", "evaluator", "vos-benchmark"):
        parser.add_argument(f"--{peer}", help="its checkout", type=absolute)
    parser.add_argument("--video", default="motocross-jump", help="for the parts that take one")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    for part in arguments.only:
        getattr(Benchmark(arguments), part)()


if __name__ == "__main__":
    main()
