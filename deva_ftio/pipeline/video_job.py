"""All that a run does with one video, once it has the proposals."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from deva_ftio.core.tracks import Tracks
from deva_ftio.core.truth import Truth
from deva_ftio.io.cache import Cache
from deva_ftio.io.video import Video
from deva_ftio.outputs.objects import VideoSummary, summarise
from deva_ftio.outputs.pngs import write_long_ids, write_masks
from deva_ftio.outputs.report.previews import Preview, make_previews
from deva_ftio.outputs.submission import Expected
from deva_ftio.outputs.youtube_vis import EncodedVideo, encode_video
from deva_ftio.pipeline.proposals import Proposals, fetch_proposals
from deva_ftio.pipeline.segmentation import automatic_outcome, cuts_of, outcome_of
from deva_ftio.pipeline.settings import RunSettings
from deva_ftio.scoring.matching import score_video
from deva_ftio.scoring.results import Scores
from deva_ftio.sources.base import Source
from deva_ftio.stages.methods import Method


@dataclass(frozen=True)
class VideoResult:
    summary: VideoSummary
    masks: Expected
    scores: dict[Method, Scores]  # of the run's method, and of those it is compared with
    previews: list[Preview]
    youtube_vis: EncodedVideo | None
    digests: dict[str, str]
    seconds: dict[str, float]

    @property
    def account(self) -> VideoSummary:
        return self.summary


def input_digests(video: Video, fingerprint: str) -> dict[str, str]:
    digests = {"frames": video.frames.digest, "proposals": fingerprint}
    if video.annotations:
        digests["truth"] = video.annotations.digest(video.frames)
    return digests


def files_of(video: str) -> dict[str, str]:
    """What a video may leave in `out`."""
    return {
        "masks": f"masks/{video}",
        "proposals": f"proposals/{video}",
        "overlay": f"overlays/{video}.mp4",
    }


def remove_files_of(video: str, folder: Path) -> None:
    for name in files_of(video).values():
        shutil.rmtree(folder / name, ignore_errors=True)
        (folder / name).unlink(missing_ok=True)


@dataclass(frozen=True)
class VideoJob:
    settings: RunSettings
    staging: Path
    cache: Cache  # of results
    previews: int  # frames to show in the report

    def from_source(self, video: Video, source: Source, cache: Cache) -> VideoResult:
        try:
            proposals = fetch_proposals(source, video, cache)
        finally:
            video.frames.close()
        return self(video, proposals)

    def __call__(self, video: Video, proposals: Proposals) -> VideoResult:
        try:
            return self._run(video, proposals)
        except BaseException:
            remove_files_of(video.name, self.staging)
            raise
        finally:
            video.frames.close()

    def _run(self, video: Video, proposals: Proposals) -> VideoResult:
        settings, frames = self.settings, video.frames
        seconds = {"source": proposals.seconds}
        digests = input_digests(video, proposals.fingerprint)
        with _timed(seconds, "method"):
            outcome = automatic_outcome(video, proposals, settings, self.cache)
            result = outcome.tracks.resized(frames.input_shape)
        with _timed(seconds, "scoring"):
            truth = self._truth(video, digests)
            scores = self._scores(video, proposals, result, truth) if truth else {}
        with _timed(seconds, "writing"):
            self._write(video, result, proposals.tracks)
            encoded = (
                encode_video(video.name, frames.names, result) if settings.youtube_vis else None
            )
        with _timed(seconds, "report"):
            previews = []
            if settings.report:
                previews = make_previews(
                    frames,
                    self.previews,
                    proposals=proposals.tracks,
                    candidates=outcome.candidates,
                    result=result,
                    kept=outcome.kept,
                    truth=truth,
                    scores=scores.get(settings.method),
                )
        method = settings.method_settings(video.name)
        summary = summarise(proposals.tracks, outcome, method, self._cuts(video))
        masks = Expected(frames.names, frames.input_shape, result.count)
        return VideoResult(summary, masks, scores, previews, encoded, digests, seconds)

    def _cuts(self, video: Video) -> tuple[int, ...]:
        settings = self.settings
        matters = settings.method in ("ftio", "ftio_plus") or settings.retrack != "none"
        return cuts_of(video, self.cache) if matters else ()

    def _scores(
        self, video: Video, proposals: Proposals, result: Tracks, truth: Truth
    ) -> dict[Method, Scores]:
        settings, scores = self.settings, {}
        for method in dict.fromkeys((*settings.compare, settings.method)):
            tracks = result
            if method != settings.method:
                other = outcome_of(method, video, proposals, settings, self.cache)
                tracks = other.tracks.resized(video.frames.input_shape)
            scores[method] = score_video(tracks, truth, name=video.name)
        return scores

    def _truth(self, video: Video, digests: dict[str, str]) -> Truth | None:
        annotations, frames = video.annotations, video.frames
        if annotations is None:
            return None
        key = (digests["truth"], frames.input_shape)
        return self.cache.fetch("truth", key, Truth, lambda: annotations.read(frames))

    def _write(self, video: Video, result: Tracks, proposals: Tracks) -> None:
        paths = {kind: self.staging / name for kind, name in files_of(video.name).items()}
        frames = video.frames
        write_masks(paths["masks"], frames.names, result)
        if self.settings.save_proposals:
            write_long_ids(paths["proposals"], frames.names, proposals.resized(frames.input_shape))
        if self.settings.overlay:
            from deva_ftio.outputs.overlay import write_overlay  # PyAV is slow to import

            write_overlay(paths["overlay"], frames, result)


@contextmanager
def _timed(seconds: dict[str, float], step: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    seconds[step] = time.perf_counter() - start
