"""One video from end to end, for Python: the command's work and defaults, without Hydra."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from deva_ftio.core.errors import FtioError
from deva_ftio.core.settings import Settings, checked
from deva_ftio.core.threads import cores, set_thread_budget
from deva_ftio.core.tracks import Tracks
from deva_ftio.outputs.folder import refuse_nested
from deva_ftio.outputs.viewer.notebook import notebook_html
from deva_ftio.outputs.wording import counted_classes
from deva_ftio.pipeline.plan import Plan, make_plan
from deva_ftio.pipeline.presets import flattened, nested, preset
from deva_ftio.pipeline.proposals import fetch_proposals
from deva_ftio.pipeline.record import RECORD, read_record
from deva_ftio.pipeline.run import run
from deva_ftio.pipeline.settings import RunSettings
from deva_ftio.pipeline.video_work import VideoWork, input_digests
from deva_ftio.pipeline.views import video_view
from deva_ftio.stages.outcome import Outcome

_OUTPUT_KEYS = ("export", "overlay", "report", "save_proposals", "youtube_vis")


@dataclass(frozen=True, repr=False)
class SegmentedVideo:
    """What `segment_video` found.

    Attributes
    ----------
    tracks : Tracks
        The masks of the frames that were used, at the video's size, with their `classes`.
    outcome : Outcome
        What became of each proposal.
    """

    tracks: Tracks
    outcome: Outcome
    _plan: Plan
    _work: VideoWork

    def save(self, folder: str | PathLike[str], **overrides: Any) -> Path:
        """Write what the command writes, under its rules, and return the folder.

        `overrides` choose the files, as `overlay=False` or `export=["coco"]` do.
        """
        for key in overrides.keys() - set(_OUTPUT_KEYS):
            raise FtioError(f"save takes {', '.join(_OUTPUT_KEYS)}; give {key} to segment_video.")
        given = msgspec.structs.asdict(self._plan.settings) | overrides
        given["out"] = Path(folder)
        settings = RunSettings(**given)
        assert settings.out is not None
        refuse_nested(settings.out)
        run(replace(self._plan, settings=settings), settings.out).raise_failures()
        return settings.out

    def export(self, formats: str | Sequence[str], folder: str | PathLike[str]) -> Path:
        """Write exports, such as "coco", under `folder/exports`, and return that folder.

        They come with the masks and the record of the run. What was saved there before stays.
        """
        saved = read_record(Path(folder, RECORD)).get("config", {})
        outputs = {key: saved.get(key, False) for key in _OUTPUT_KEYS}
        names = [*saved.get("export", ()), *([formats] if isinstance(formats, str) else formats)]
        return self.save(folder, **outputs | {"export": list(dict.fromkeys(names))}) / "exports"

    def _repr_html_(self) -> str:
        return notebook_html(video_view(self._work))

    def __repr__(self) -> str:
        found = counted_classes(self.tracks.classes.values())
        return f"SegmentedVideo({self._plan.dataset.videos[0].name!r}: {found})"


def segment(path: str | PathLike[str], overrides: Mapping[str, Any]) -> SegmentedVideo:
    settings = settings_for(path, overrides)
    plan, cache = make_plan(settings), settings.open_cache()
    video, *others = plan.dataset.videos
    if others:
        raise FtioError(f"{path} holds {len(others) + 1} videos; give segment_video one at a time.")
    set_thread_budget(settings.workers or cores())
    try:
        proposals = fetch_proposals(plan.source, video, cache)
        digests = input_digests(video, proposals.fingerprint)
        work = VideoWork(video, settings, cache, digests, lambda: proposals, plan.edits)
        tracks = work.tracks
    finally:
        video.frames.close()
        cache.trim()
    plan = replace(plan, proposals={video.name: proposals})
    result = SegmentedVideo(tracks, work.outcome, plan, work)
    if settings.out:
        result.save(settings.out)
    return result


def settings_for(path: str | PathLike[str], overrides: Mapping[str, Any]) -> RunSettings:
    """The settings of `deva-ftio PATH` with these overrides, from the same files of defaults."""
    plain = {
        k: one.as_plain() if isinstance(one, Settings) else one for k, one in overrides.items()
    }
    given = flattened(plain)
    source = given.setdefault("source.name", given.pop("source", "sam2"))
    defaults = preset("video", source, given.pop("experiment", None))
    video = {"dataset.name": "video", "dataset.path": Path(path)}
    return checked(nested(defaults | given | video), RunSettings)
