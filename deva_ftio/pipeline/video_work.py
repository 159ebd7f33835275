"""All that can be known of one video in a run, each piece computed or loaded when first needed."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from deva_ftio.core.digests import digest_of
from deva_ftio.core.tracks import Tracks
from deva_ftio.core.truth import Truth
from deva_ftio.io.cache import Cache
from deva_ftio.io.edits_file import EditsFile
from deva_ftio.io.video import Video
from deva_ftio.outputs.objects import VideoSummary, summarise
from deva_ftio.outputs.pngs import encode_masks
from deva_ftio.pipeline.editing import edited_outcome
from deva_ftio.pipeline.proposals import Proposals
from deva_ftio.pipeline.segmentation import automatic_outcome, classified, cuts_of, outcome_of
from deva_ftio.pipeline.settings import RunSettings
from deva_ftio.scoring.frame_measures import Memo
from deva_ftio.scoring.matching import score_video
from deva_ftio.scoring.results import Scores
from deva_ftio.stages.methods import Method
from deva_ftio.stages.outcome import Outcome


@dataclass(frozen=True)
class Evaluation:
    """What is said of a result. With this and the PNGs in the cache, a job loads no tracks."""

    summary: VideoSummary
    scores: dict[Method, Scores]  # of the run's method, and of those it is compared with
    tracks_digest: str
    highest_id: int
    classes: tuple[str | None, ...]  # of the objects in the result
    source_seconds: float


def input_digests(video: Video, fingerprint: str) -> dict[str, str]:
    digests = {"frames": video.frames.digest, "proposals": fingerprint}
    if video.annotations:
        digests["truth"] = video.annotations.digest(video.frames)
    return digests


@dataclass
class VideoWork:
    video: Video
    settings: RunSettings
    cache: Cache
    digests: dict[str, str]  # of the inputs
    load_proposals: Callable[[], Proposals]
    edits: EditsFile = EditsFile()
    seconds: dict[str, float] = field(default_factory=lambda: {"method": 0, "scoring": 0})

    @cached_property
    def proposals(self) -> Proposals:
        return classified(self.video, self.load_proposals(), self.settings, self.cache)

    @cached_property
    def automatic(self) -> Outcome:
        """The result before the edits."""
        return automatic_outcome(self.video, self.proposals, self.settings, self.cache)

    @cached_property
    def outcome(self) -> Outcome:
        video, proposals, settings = self.video, self.proposals, self.settings
        with self.timed("method"):
            automatic = self.automatic
            return edited_outcome(video, proposals, automatic, self.edits, settings, self.cache)

    @cached_property
    def compared(self) -> dict[Method, Outcome]:
        """What the other methods of `compare` give, if there is truth to score them on."""
        video, settings = self.video, self.settings
        others = (one for one in settings.compare if one != settings.method and self.truth)
        return {one: outcome_of(one, video, self.proposals, settings, self.cache) for one in others}

    @cached_property
    def tracks(self) -> Tracks:
        """The result, at the input's size."""
        return self.outcome.tracks.resized(self.video.frames.input_shape)

    @cached_property
    def truth(self) -> Truth | None:
        annotations, frames = self.video.annotations, self.video.frames
        if annotations is None:
            return None
        key = self.digests["truth"], frames.input_shape
        return self.cache.fetch("truth", key, Truth, lambda: annotations.read(frames))

    @cached_property
    def evaluation(self) -> Evaluation:
        settings = self.settings
        if settings.has_steps_beyond_the_method:  # their weights and files are in their own keys
            return self._evaluate()
        method = settings.method_settings(self.video.name)
        key = self.video.name, self.digests, settings.dataset, method, settings.compare
        return self.cache.fetch("evaluated", key, Evaluation, self._evaluate)

    @cached_property
    def digest(self) -> str:
        """Of all that the video's own output files show."""
        said = self.evaluation
        return digest_of(
            self.digests,
            self.video.frames.names,
            self.settings.dataset,
            said.summary,
            said.scores,
            said.tracks_digest,
        )

    def pngs(self) -> list[bytes]:
        key = self.evaluation.tracks_digest
        return self.cache.fetch("pngs", key, list[bytes], lambda: encode_masks(self.tracks))

    @contextmanager
    def timed(self, step: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[step] = time.perf_counter() - start

    def _evaluate(self) -> Evaluation:
        video, settings, tracks = self.video, self.settings, self.tracks
        with self.timed("scoring"):
            methods = dict.fromkeys((*settings.compare, settings.method))
            scores = {one: self._scores(one, self.truth) for one in methods if self.truth}
        uses_cuts = settings.method in ("ftio", "ftio_plus") or settings.has_steps_beyond_the_method
        summary = summarise(
            self.proposals.tracks,
            self.outcome,
            settings.method_settings(video.name),
            cuts_of(video, self.cache) if uses_cuts else (),
        )
        classes = tuple(tracks.classes.values())
        return Evaluation(
            summary, scores, tracks.digest, tracks.count, classes, self.proposals.seconds
        )

    def _scores(self, method: Method, truth: Truth) -> Scores:
        video, tracks = self.video, self.tracks
        if method != self.settings.method:
            tracks = self.compared[method].tracks.resized(video.frames.input_shape)
        truth_key = self.digests["truth"], video.frames.input_shape

        def make() -> Scores:
            with self.cache.growing("measured", truth_key, Memo) as memo:
                return score_video(tracks, truth, name=video.name, memo=memo)

        return self.cache.fetch("scored", (video.name, tracks.digest, truth_key), Scores, make)
