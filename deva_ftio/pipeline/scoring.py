"""Scoring results that are already on disk, in a folder or a zip."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import cast

from tqdm import tqdm

from deva_ftio.core.errors import FtioError, refuse_if
from deva_ftio.core.limits import MAX_OBJECTS
from deva_ftio.core.settings import Count, Settings
from deva_ftio.core.truth import Task
from deva_ftio.io.dataset_settings import DatasetSettings, Demo
from deva_ftio.io.datasets import open_dataset
from deva_ftio.io.folders import folders_in
from deva_ftio.io.mask_folders import folder_of_video, mask_for_every_frame
from deva_ftio.io.masks import read_tracks
from deva_ftio.io.video import Dataset, Video
from deva_ftio.outputs.folder import open_out
from deva_ftio.outputs.scores import score_files, write_scores
from deva_ftio.pipeline.workers import Failure, cores, run_in_workers
from deva_ftio.scoring.matching import DAVIS_PROPOSALS, score_source_ids, scored_frames
from deva_ftio.scoring.results import Scores


class ScoreSettings(Settings, frozen=True):
    results: Path | None = None
    dataset: DatasetSettings = Demo()
    task: Task = "unsupervised"
    out: Path | None = None
    workers: Count | None = None


def score_results(settings: ScoreSettings, out: Path) -> tuple[Dataset, Scores]:
    results = settings.results
    if results is None or not results.exists():
        problem = f"{results} does not exist" if results else "Nothing to score"
        raise FtioError(f"{problem}; give results= a folder or a zip of <video>/<frame>.png.")
    dataset = open_dataset(settings.dataset, settings.task)
    videos = [video for video in dataset.videos if video.annotations]
    if not videos:
        raise FtioError(f"{dataset.name} has no truth to score against; see dataset.truth.")
    is_only_video = len(videos) == 1 and not dataset.is_davis
    with _opened(results) as root:
        folders = {video.name: _find(root, video.name, is_only_video) for video in videos}
    if lacking := [name for name, folder in folders.items() if folder is None]:
        others = ",".join(name for name in folders if name not in lacking)
        remedy = f"score the others with dataset.videos=[{others}]" if others else "check results="
        raise FtioError(f"{results} has no masks for {', '.join(lacking)}; {remedy}.")
    with open_out(out, "score", (results, *dataset.inputs)) as folder:
        folder.claim(score_files(dataset))
        job = partial(_score, results, settings.task, dataset.is_davis, is_only_video)
        calls = ((video.name, partial(job, video)) for video in videos)
        finished = run_in_workers(calls, len(videos), settings.workers or cores())
        outcomes = dict(tqdm(finished, total=len(videos), unit="video", leave=False, disable=None))
        ordered = [outcomes[video.name] for video in videos]
        refuse_if([one.message for one in ordered if isinstance(one, Failure)])
        scores = Scores.joined(one for one in ordered if isinstance(one, Scores))
        if not scores.objects:
            raise FtioError(f"The truth of {dataset.name} holds no object; check its masks.")
        write_scores(folder.staging, scores, dataset, settings.task)
        folder.publish()
    return dataset, scores


@contextmanager
def _opened(results: Path) -> Iterator[Path]:
    """A zip is read in place, so nothing in it can reach the disk."""
    if results.is_dir():
        yield results
        return
    try:
        archive = zipfile.ZipFile(results)
    except zipfile.BadZipFile:
        raise FtioError(f"{results} is not a whole zip; give a zip or a folder.") from None
    with archive:
        yield cast(Path, zipfile.Path(archive))  # it can do all that is asked of it


def _find(root: Path, video: str, is_only_video: bool) -> Path | None:
    """Zipping a folder puts that folder around the videos' own."""
    found = folder_of_video(root, video, is_only_video)
    inner = [] if found else folders_in(root)
    return folder_of_video(inner[0], video) if len(inner) == 1 else found


def _score(results: Path, task: Task, is_davis: bool, is_only_video: bool, video: Video) -> Scores:
    truth = video.read_truth()
    assert truth is not None
    with _opened(results) as root:
        folder = _find(root, video.name, is_only_video)
        assert folder is not None
        files = mask_for_every_frame(folder, video.frames, scored_frames(truth, task))
        tracks = read_tracks(files, video.frames.input_shape)
    limit = MAX_OBJECTS
    if is_davis:
        limit = DAVIS_PROPOSALS if task == "unsupervised" else len(truth.objects)
    if (highest := tracks.source_ids.max()) > limit:
        raise FtioError(
            f"{folder} has the id {highest}, and the {task} task allows ids up to {limit} here; "
            "check task=, or select from these masks with deva-ftio source=masks."
        )
    return score_source_ids(tracks, truth, task, video.name)
