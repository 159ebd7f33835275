"""What becomes of an earlier run's videos when a run into the same `out` does not redo them."""

import shutil
from collections.abc import Collection

from deva_ftio.outputs.folder import OutFolder
from deva_ftio.pipeline.plan import Plan
from deva_ftio.pipeline.record import RECORD, has_settings
from deva_ftio.pipeline.video_job import files_of, remove_files_of


def publish_over_earlier(
    folder: OutFolder, plan: Plan, finished: Collection[str]
) -> tuple[str, ...]:
    """Publish the staged run. Returns the videos whose earlier results were set aside.

    A video that failed keeps its files if the settings are the same. Otherwise they would pass for
    results of this run, so they move to `folder.earlier`, with the record of what made them.
    """
    owners = {name: video for name in folder.published() if (video := _video_of(name))}
    left = set(owners.values()).difference(finished)
    stay = left.intersection(video.name for video in plan.dataset.videos)
    if stay and not has_settings(folder.path / RECORD, plan):
        stay = set()
    moved = left - stay
    for video in moved:
        remove_files_of(video, folder.earlier)
        if (folder.path / RECORD).exists():
            (folder.earlier / "runs").mkdir(parents=True, exist_ok=True)
            shutil.copyfile(folder.path / RECORD, folder.earlier / "runs" / f"{video}.json")
    folder.publish(
        keep=lambda name: owners.get(name) in stay,
        set_aside=lambda name: owners.get(name) in moved,
    )
    return tuple(sorted(moved))


def _video_of(name: str) -> str | None:
    place = "/".join(name.split("/")[:2])
    for video in (place.partition("/")[2], place.partition("/")[2].removesuffix(".mp4")):
        if place in files_of(video).values():
            return video
    return None
