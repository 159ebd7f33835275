"""What a worker does with one video: get its result, and stage its files."""

import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from deva_ftio.io.cache import Cache
from deva_ftio.io.edits_file import EditsFile
from deva_ftio.io.video import Video
from deva_ftio.outputs.exports.writer import Exports, standalone_files
from deva_ftio.outputs.objects import VideoSummary
from deva_ftio.outputs.pngs import write_long_ids, write_pngs
from deva_ftio.outputs.submission import Expected
from deva_ftio.outputs.viewer.report import REPORT_FOLDER, write_video_report
from deva_ftio.pipeline.proposals import Proposals, fetch_proposals
from deva_ftio.pipeline.settings import RunSettings
from deva_ftio.pipeline.video_work import VideoWork, input_digests
from deva_ftio.pipeline.views import video_view
from deva_ftio.scoring.results import Scores
from deva_ftio.sources.base import Source
from deva_ftio.stages.methods import Method


@dataclass(frozen=True)
class VideoResult:
    summary: VideoSummary
    classes: tuple[str | None, ...]  # of the objects in the result
    masks: Expected
    scores: dict[Method, Scores]  # of the run's method, and of those it is compared with
    inputs: dict[str, str]  # their digests
    digest: str  # of all that the video's own files show
    reused: tuple[str, ...]  # files and folders of the earlier run that stand for this one too
    seconds: dict[str, float]


def files_of(video: str) -> dict[str, str]:
    """What a video may leave in `out`."""
    return {
        "masks": f"masks/{video}",
        "proposals": f"proposals/{video}",
        "overlay": f"overlays/{video}.mp4",
        "report": f"{REPORT_FOLDER}/{video}",
        **standalone_files(video),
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
    video_count: int  # in the run
    published: Mapping[str, str]  # by place in `out`, the digest of the result that it shows
    edits: EditsFile

    def narrowed_to(self, video: Video) -> "VideoJob":
        """Without the places of the other videos, which would travel to a worker with each."""
        places = self.published.keys() & files_of(video.name).values()
        return replace(self, published={place: self.published[place] for place in places})

    def from_source(self, video: Video, source: Source, cache: Cache) -> VideoResult:
        fingerprint = source.fingerprint(video)
        return self._run(
            video, fingerprint, lambda: fetch_proposals(source, video, cache, fingerprint)
        )

    def __call__(self, video: Video, proposals: Proposals) -> VideoResult:
        return self._run(video, proposals.fingerprint, lambda: proposals)

    def _run(self, video: Video, fingerprint: str, load: Callable[[], Proposals]) -> VideoResult:
        try:
            digests = input_digests(video, fingerprint)
            work = VideoWork(video, self.settings, self.cache, digests, load, self.edits)
            return self._write(work)
        finally:
            video.frames.close()

    def _write(self, work: VideoWork) -> VideoResult:
        frames, said = work.video.frames, work.evaluation
        places, reused = files_of(work.video.name), []
        with work.timed("writing"):
            write_pngs(self.staging / places["masks"], frames.names, work.pngs())
        for kind, write in self._optional_writers().items():
            with work.timed(kind):
                if self.published.get(places[kind]) == work.digest:
                    reused.append(places[kind])
                else:
                    write(work, self.staging / places[kind])
        with work.timed("export"):
            reused += self._export(work)
        return VideoResult(
            said.summary,
            said.classes,
            Expected(frames.names, frames.input_shape, said.highest_id),
            said.scores,
            work.digests,
            work.digest,
            tuple(reused),
            {"source": said.source_seconds} | work.seconds,
        )

    def _export(self, work: VideoWork) -> list[str]:
        """Returns the exports of the earlier run that need not be written again."""
        settings, video = self.settings, work.video
        current = {
            name: place
            for name, place in standalone_files(video.name).items()
            if name in settings.export and self.published.get(place) == work.digest
        }
        names = [name for name in settings.export if name not in current]
        if names or settings.youtube_vis:
            exports = Exports(names, settings.youtube_vis)
            exports.write_video(self.staging, video.name, video.frames, work.tracks)
        return list(current.values())

    def _optional_writers(self) -> dict[str, Callable[[VideoWork, Path], None]]:
        settings = self.settings
        writers = {
            "proposals": (settings.save_proposals, _write_proposals),
            "overlay": (settings.overlay, _write_overlay),
            "report": (settings.report, self._write_report),
        }
        return {kind: write for kind, (is_wanted, write) in writers.items() if is_wanted}

    def _write_report(self, work: VideoWork, path: Path) -> None:
        write_video_report(path, video_view(work), self.video_count)


def _write_proposals(work: VideoWork, path: Path) -> None:
    frames = work.video.frames
    write_long_ids(path, frames.names, work.proposals.tracks.resized(frames.input_shape))


def _write_overlay(work: VideoWork, path: Path) -> None:
    from deva_ftio.outputs.overlay import write_overlay  # PyAV is slow to import

    write_overlay(path, work.video.frames, work.tracks)
