"""From a results folder to a plan that gives the same masks, for edits to build on."""

from dataclasses import dataclass
from pathlib import Path

from msgspec import structs
from tqdm import tqdm

from deva_ftio.core.errors import FtioError
from deva_ftio.io.cache import PROPOSALS
from deva_ftio.io.datasets.catalogue import open_dataset
from deva_ftio.io.video import Video
from deva_ftio.pipeline.command import command_of
from deva_ftio.pipeline.plan import Plan, make_plan
from deva_ftio.pipeline.proposals import fetch_proposals
from deva_ftio.pipeline.settings import RunSettings
from deva_ftio.pipeline.video_work import VideoWork, input_digests
from deva_ftio.review import snapshot
from deva_ftio.review.record import Record, load_record, review_command, run_settings
from deva_ftio.review.settings import ReviewSettings
from deva_ftio.sources.sam2.settings import Sam2Settings

EDITS = "edits.yaml"


@dataclass(frozen=True)
class OpenedRun:
    out: Path
    record: Record
    plan: Plan  # without edits
    given_edits: Path | None  # the file that the run applied
    is_snapshot: bool = False

    def work_on(self, video: Video) -> VideoWork:
        plan, cache = self.plan, self.plan.settings.open_cache()
        fingerprint = plan.source.fingerprint(video)
        digests = input_digests(video, fingerprint)
        if self.record.is_of_this_release and not self.is_snapshot:
            self._check_unchanged(video.name, digests)
        settings = structs.replace(plan.settings, edits=self.out / EDITS)
        return VideoWork(
            video,
            settings,
            cache,
            digests,
            lambda: fetch_proposals(plan.source, video, cache, fingerprint),
        )

    def _check_unchanged(self, video: str, digests: dict[str, str]) -> None:
        for part in ("frames", "proposals"):
            if digests[part] != self.record.inputs[video][part]:
                raise FtioError(
                    f"The {part} of {video} are not those that the run used. Restore them, add "
                    "from_masks=true to start from the run's masks, or run it again: "
                    + command_of(self.plan.settings)
                )


def open_run(review: ReviewSettings) -> OpenedRun:
    assert review.out is not None
    out, record = review.out, load_record(review.out)
    settings = run_settings(record, review)
    videos = _finished_videos(settings, record)
    plain = structs.replace(settings, edits=None)
    if not (review.from_masks or _was_tracked_otherwise(record, settings)):
        run = OpenedRun(out, record, _plan(plain, review), settings.edits)
        _check_cache(run, settings, review)
        if record.is_of_this_release or settings.edits or _gives_the_same_masks(run):
            return run
    if (out / EDITS).exists() and not snapshot.is_taken(out):
        raise FtioError(
            f"{out / EDITS} names the run's proposals, and starting from its masks gives the "
            "objects new names; move that file away. The masks have the edits that were saved."
        )
    plan = make_plan(snapshot.take(out, record, plain, videos))
    return OpenedRun(out, record, plan, given_edits=None, is_snapshot=True)


def _was_tracked_otherwise(record: Record, settings: RunSettings) -> bool:
    """With another release's SAM 2 tracker, whose masks the present one would not give."""
    uses_sam2 = isinstance(settings.source, Sam2Settings) or settings.retrack != "none"
    return uses_sam2 and not record.is_of_this_release


def _plan(settings: RunSettings, review: ReviewSettings) -> Plan:
    """The machine that reviews may lack the tracker of the one that ran."""
    try:
        return make_plan(settings)
    except FtioError as error:
        command = review_command(review, "from_masks=true")
        raise FtioError(f"{error}\nOr start from the run's masks: {command}") from None


def _finished_videos(settings: RunSettings, record: Record) -> list[Video]:
    videos = {video.name: video for video in open_dataset(settings.dataset, None).videos}
    for name in record.inputs.keys() - videos.keys():
        raise FtioError(
            f"The run has a video named {name}, and its input no longer has; put that video back, "
            "under the name that it had."
        )
    return [videos[name] for name in record.inputs]


def _check_cache(run: OpenedRun, settings: RunSettings, review: ReviewSettings) -> None:
    cache, inputs = settings.open_cache(), run.record.inputs
    for video in inputs if run.plan.source.is_tracker else ():
        if not cache.holds(PROPOSALS, inputs[video]["proposals"]):
            tracking = structs.replace(settings, cache=settings.cache or RunSettings().cache)
            raise FtioError(
                f"The proposals of {video} are not in the cache ({settings.cache}). Do one of:\n"
                f"  - track again, and then review: {command_of(tracking)}\n"
                f"  - say where the cache is now: {review_command(review, 'cache=NEW_PATH')}\n"
                f"  - start from the run's masks: {review_command(review, 'from_masks=true')}"
            )


def _gives_the_same_masks(run: OpenedRun) -> bool:
    videos = [video for video in run.plan.dataset.videos if video.name in run.record.inputs]
    checked = tqdm(videos, "Checking the masks", unit="video", leave=False, disable=None)
    return all(_is_reproduced(run, video) for video in checked)


def _is_reproduced(run: OpenedRun, video: Video) -> bool:
    published, stored = snapshot.published_masks(run.out, video), run.record.inputs[video.name]
    try:
        work = run.work_on(video)
        if run.plan.source.is_tracker and work.digests["proposals"] != stored["proposals"]:
            return False  # it would have to track again
        return all((now == then).all() for now, then in zip(work.tracks, published, strict=True))
    except FtioError:  # such as a name in selection.keep that today's method joins to another
        return False
    finally:
        video.frames.close()
