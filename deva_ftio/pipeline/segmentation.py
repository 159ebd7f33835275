"""From a video's proposals to its automatic result, with the costly stages through the cache."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec
from msgspec.structs import replace

from deva_ftio.core.limits import MAX_OBJECTS
from deva_ftio.core.object_info import ObjectInfo
from deva_ftio.core.tracks import Tracks
from deva_ftio.io.cache import Cache
from deva_ftio.io.datasets.settings import Davis
from deva_ftio.io.video import Video
from deva_ftio.networks.detector import weights as detector_weights
from deva_ftio.pipeline.proposals import Proposals
from deva_ftio.pipeline.settings import RunSettings
from deva_ftio.scoring.matching import DAVIS_PROPOSALS
from deva_ftio.stages.consistency.assess import Memo, settings_that_matter
from deva_ftio.stages.consistency.propagate import Repair
from deva_ftio.stages.consistency.settings import ConsistencySettings
from deva_ftio.stages.linking.link import Linked
from deva_ftio.stages.linking.settings import LinkingSettings
from deva_ftio.stages.methods import Clip, Method, apply_method
from deva_ftio.stages.outcome import Outcome


def automatic_outcome(
    video: Video, proposals: Proposals, settings: RunSettings, cache: Cache
) -> Outcome:
    """The result before any edit, at the size `video.frames.shape`."""
    proposals = classified(video, proposals, settings, cache)
    outcome = outcome_of(settings.method, video, proposals, settings, cache)
    if settings.retrack == "none":
        return outcome
    return dataclasses.replace(outcome, tracks=_retracked(outcome.tracks, video, settings, cache))


def classified(video: Video, proposals: Proposals, run: RunSettings, cache: Cache) -> Proposals:
    """The proposals with their classes, if those are wanted and not known yet."""
    tracks = proposals.tracks
    if not run.classifies or tracks.info or not tracks.count:
        return proposals
    cuts = cuts_of(video, cache)

    def make() -> dict[int, ObjectInfo]:
        from deva_ftio.stages.classify import classify

        return dict(classify(tracks, video.frames, run.detector, run.hardware, cuts=cuts).info)

    detector = detector_weights.fingerprint_on(run.detector, run.hardware)
    key = proposals.fingerprint, video.frames.digest, detector, cuts
    info = cache.fetch("classified", key, dict[int, ObjectInfo], make)
    return dataclasses.replace(proposals, tracks=tracks.with_info(info))


def outcome_of(
    method: Method, video: Video, proposals: Proposals, settings: RunSettings, cache: Cache
) -> Outcome:
    """What `method` alone makes of the proposals; it may be one that the run is compared with."""
    chosen = settings.method_settings(video.name)
    if method != settings.method and method in ("deva_cut", "ftio_plus"):
        # DEVA's cut takes no choices, and the names of the run may not outlast linking.
        classes = () if method == "deva_cut" else chosen.selection.classes
        rule = replace(chosen.selection, keep=(), drop=(), only=(), classes=classes)
        chosen = replace(chosen, selection=rule)
    key = (
        proposals.fingerprint,
        msgspec.to_builtins(proposals.tracks.info, str_keys=True),
        video.frames.digest,
        video.may_have_cuts,
    )
    clip = _CachedClip(proposals.tracks, video.frames, lambda: cuts_of(video, cache), cache, key)
    room = DAVIS_PROPOSALS if isinstance(settings.dataset, Davis) else MAX_OBJECTS
    return apply_method(clip, replace(chosen, method=method), room=room)


def cuts_of(video: Video, cache: Cache) -> tuple[int, ...]:
    """Finding them decodes the whole video, which a run on cached results is spared."""
    if not video.may_have_cuts:
        return ()
    return cache.fetch("cuts", video.frames.digest, tuple[int, ...], lambda: video.cuts)


@dataclass(frozen=True)
class _CachedClip(Clip):
    cache: Cache = field(default=Cache(None))
    key: object = None  # identifies the proposals and the pictures

    def link(self, settings: LinkingSettings) -> Linked:
        key = self.key, settings
        return self.cache.fetch("linked", key, Linked, lambda: Clip.link(self, settings))

    def repair(
        self, kept: Sequence[int], settings: ConsistencySettings, memo: Memo | None = None
    ) -> Repair:
        def make() -> Repair:
            shared = self.key, settings_that_matter(settings)
            with self.cache.growing("assessed", shared, Memo) as memo:
                return Clip.repair(self, kept, settings, memo)

        # Rank plays no part in the repair, so settings that keep the same objects share it.
        return self.cache.fetch("repaired", (self.key, sorted(kept), settings), Repair, make)


def _retracked(tracks: Tracks, video: Video, run: RunSettings, cache: Cache) -> Tracks:
    from deva_ftio.networks.sam2.weights import fingerprint_on
    from deva_ftio.stages.retrack import retrack

    settings, hardware, cuts = run.retracking, run.hardware, cuts_of(video, cache)
    key = tracks.digest, video.frames.digest, cuts, fingerprint_on(settings, hardware)
    return cache.fetch(
        "retracked",
        key,
        Tracks,
        lambda: retrack(tracks, video.frames, settings, hardware, cuts=cuts),
    )
