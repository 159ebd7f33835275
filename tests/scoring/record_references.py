"""Record what each benchmark's own evaluator gives for the videos of `benchmarks.py`.

Put checkouts of the `VERSIONS` on PYTHONPATH (of SAM 2, its folder sav_dataset/utils), and run
`python -m tests.scoring.record_references`. The tests then need none of them. LVOS's needs
an older NumPy, such as 2.2.
"""

import json
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from tests.scoring import benchmarks

VERSIONS = {
    "davisvideochallenge/davis2017-evaluation": "ac7c43fca936f9722837b7fbd337d284ba37004b",
    "hkchengrex/vos-benchmark": "acb47337f2c5677c0e6556590baad0563dfbb000",
    "LingyiHongfd/lvos-evaluation": "25cb02d1455b5d0c964a9836ff5242fb51df55ee",
    "facebookresearch/sam2": "2b90b9f5ceec907a1c18123530e92e794ad901a4",
}


def davis(root, task):
    """By the official name of each object, the mean, recall and decay of J and then of F."""
    from davis2017.evaluation import DAVISEvaluation

    benchmarks.davis(root, task)
    scores = DAVISEvaluation(str(root), task, "val").evaluate(str(root / "results"))
    figures = 100 * np.array([scores[measure][part] for measure in "JF" for part in "MRD"]).T
    return dict(zip(scores["J"]["M_per_object"], figures, strict=True))


def vos_benchmark(root, make):
    from vos_benchmark.benchmark import VideoEvaluator

    make(root)
    return _by_object(VideoEvaluator(root / "train/Annotations", root / "results"), root, 0)


def sav(root):
    from sav_benchmark import VideoEvaluator

    benchmarks.sav(root)
    return _by_object(VideoEvaluator(root / "sav_val/Annotations_6fps", root / "results"), root, 1)


def _by_object(evaluate, root, first_id):
    videos = (evaluate(folder.name) for folder in sorted((root / "results").iterdir()))
    return {f"{name}_{int(key) + first_id}": (j[key], f[key]) for name, j, f in videos for key in j}


def lvos(root):
    from lvos.evaluation import LVOSEvaluation

    benchmarks.lvos(root)
    evaluator = LVOSEvaluation(str(root / "valid"), "semi-supervised", "valid", codalab=True)
    scores, seen, unseen = evaluator.evaluate(str(root / "results"))
    # It names an object by its place in the meta file, whose third object has the id 5.
    names = [name.replace("_3", "_5") for name in scores["J"]["M_per_object"]]
    figures = 100 * np.array([scores[measure]["M"] for measure in "JF"]).T
    headline = np.mean([np.mean(group[key]["M"]) for group in (seen, unseen) for key in "JF"])
    return dict(zip(names, figures, strict=True)) | {"J&F_seen_and_unseen": [100 * headline]}


EVALUATORS = {
    "unsupervised": partial(davis, task="unsupervised"),
    "semi-supervised": partial(davis, task="semi-supervised"),
    "youtube_vos": partial(vos_benchmark, make=benchmarks.youtube_vos),
    "mose": partial(vos_benchmark, make=benchmarks.mose),
    "lvos": lvos,
    "sav": sav,
}


def main():
    lines = [f'"versions": {json.dumps(VERSIONS, indent=1)}']
    for name, evaluate in EVALUATORS.items():
        with tempfile.TemporaryDirectory() as folder:
            scores = evaluate(Path(folder))
        rows = ",\n".join(f' "{key}": {np.round(row, 8).tolist()}' for key, row in scores.items())
        lines.append(f'"{name}": {{\n{rows}\n}}')
    Path(__file__).with_name("references.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
