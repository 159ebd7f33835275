"""All that a run does with one video, once it has the proposals."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from deva_ftio.core.tracks import Tracks
from deva_ftio.core.truth import Truth
from deva_ftio.io.cache import Cache
from deva_ftio.io.video import Video
from deva_ftio.outputs.objects import Account, account_for
from deva_ftio.outputs.pngs import write_long_ids, write_masks
from deva_ftio.outputs.report.previews import Preview, make_previews
from deva_ftio.outputs.submission import Expected
from deva_ftio.outputs.youtube_vis import EncodedVideo, encode_video
from deva_ftio.pipeline.proposals import Proposals, fetch_proposals
from deva_ftio.pipeline.settings import RunSettings
from deva_ftio.scoring.matching import score_video
from deva_ftio.scoring.results import Scores
from deva_ftio.sources.base import Source
from deva_ftio.stages.methods import Method, Outcome, apply_method
from deva_ftio.stages.selection import for_video


@dataclass(frozen=True)
class VideoResult:
    account: Account
    masks: Expected
    scores: dict[Method, Scores]  # of the run's method, and of those it is compared with
    previews: list[Preview]
    youtube_vis: EncodedVideo | None
    digests: dict[str, str]
    seconds: dict[str, float]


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
            self.discard(video.name)
            raise
        finally:
            video.frames.close()

    def discard(self, video: str) -> None:
        """Remove what a job that failed had staged."""
        for name in files_of(video).values():
            shutil.rmtree(self.staging / name, ignore_errors=True)
            (self.staging / name).unlink(missing_ok=True)

    def _run(self, video: Video, proposals: Proposals) -> VideoResult:
        settings, frames = self.settings, video.frames
        settings = replace(settings, selection=for_video(settings.selection, video.name))
        seconds = {"source": proposals.seconds}
        digests = input_digests(video, proposals.fingerprint)
        with _timed(seconds, "method"):
            outcome = self._apply(video, proposals, settings)
            result = self._retrack(video, outcome.tracks).resized(frames.input_shape)
        with _timed(seconds, "scoring"):
            truth = self._truth(video, digests)
            scores = {}
            for method in dict.fromkeys((*settings.compare, settings.method)) if truth else ():
                tracks = result
                if method != settings.method:
                    other = self._apply(video, proposals, replace(settings, method=method))
                    tracks = other.tracks.resized(frames.input_shape)
                assert truth is not None
                scores[method] = score_video(tracks, truth, name=video.name)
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
        account = account_for(proposals.tracks, outcome, settings, self._cuts(video, settings))
        masks = Expected(frames.names, frames.input_shape, result.count)
        return VideoResult(account, masks, scores, previews, encoded, digests, seconds)

    def _cuts(self, video: Video, settings: RunSettings) -> tuple[int, ...]:
        matters = settings.method in ("ftio", "ftio_plus") or settings.retrack != "none"
        return video.cuts if matters else ()

    def _apply(self, video: Video, proposals: Proposals, settings: RunSettings) -> Outcome:
        key, cuts = (proposals.fingerprint, video.frames.digest), self._cuts(video, settings)
        return apply_method(
            proposals.tracks, video.frames, settings, cuts=cuts, cache=self.cache, input_key=key
        )

    def _retrack(self, video: Video, tracks: Tracks) -> Tracks:
        if self.settings.retrack == "none":
            return tracks
        from deva_ftio.networks.sam2.weights import fingerprint_on
        from deva_ftio.stages.retrack import retrack

        settings, hardware = self.settings.retracking, self.settings.hardware
        key = (tracks.digest, video.frames.digest, video.cuts, fingerprint_on(settings, hardware))
        return self.cache.fetch(
            "retracked",
            key,
            Tracks,
            lambda: retrack(tracks, video.frames, settings, hardware, cuts=video.cuts),
        )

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
