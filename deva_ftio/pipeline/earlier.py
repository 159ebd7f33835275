"""What becomes of an earlier run in the same `out`: reused, kept, set aside or replaced."""

import shutil
from collections.abc import Mapping

from deva_ftio.outputs.folder import OutFolder
from deva_ftio.pipeline.plan import Plan
from deva_ftio.pipeline.record import RECORD, has_settings, read_record
from deva_ftio.pipeline.video_job import VideoResult, files_of, remove_files_of


def reusable(folder: OutFolder) -> dict[str, str]:
    """By place, the digest of the result that the earlier run's untouched files there show."""
    digests = read_record(folder.path / RECORD).get("results", {})
    places = {place: video for video in digests for place in files_of(video).values()}
    found = {_place_of(name) for name in folder.published()}
    changed = {_place_of(name) for name in folder.changed()}
    return {place: digests[places[place]] for place in (found - changed).intersection(places)}


def publish_over_earlier(
    folder: OutFolder, plan: Plan, finished: Mapping[str, VideoResult]
) -> tuple[str, ...]:
    """Publish the staged run. Returns the videos whose earlier results were set aside.

    A video that failed keeps its files if the settings are the same. Otherwise they would pass for
    results of this run, so they move to `folder.earlier`, with the record of what made them.
    """
    owners = {name: video for name in folder.published() if (video := _video_of(name))}
    left = set(owners.values()).difference(finished)
    stay = left.intersection(video.name for video in plan.dataset.videos)
    if stay and not has_settings(read_record(folder.path / RECORD), plan):
        stay = set()
    moved = left - stay
    for video in moved:
        remove_files_of(video, folder.earlier)
        if (folder.path / RECORD).exists():
            (folder.earlier / "runs").mkdir(parents=True, exist_ok=True)
            shutil.copyfile(folder.path / RECORD, folder.earlier / "runs" / f"{video}.json")
    reused = {place for result in finished.values() for place in result.reused}
    folder.publish(
        keep=lambda name: owners.get(name) in stay or _place_of(name) in reused,
        set_aside=lambda name: owners.get(name) in moved,
    )
    return tuple(sorted(moved))


def _place_of(name: str) -> str:
    """The folder or file, as `files_of` names it, that a published file may belong to."""
    return "/".join(name.split("/")[: 3 if name.startswith("exports/") else 2])


def _video_of(name: str) -> str | None:
    place = _place_of(name)
    last = place.rpartition("/")[2]
    for video in (last, last.rpartition(".")[0]):
        if place in files_of(video).values():
            return video
    return None
