"""A video's edits on top of its automatic result, with what they track kept in the cache."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING

from tqdm import tqdm

from deva_ftio.core.binary_masks import digest_of_masks
from deva_ftio.core.edits import Add, Edit, Fix
from deva_ftio.core.errors import refuse_if
from deva_ftio.core.label_map import LabelMap
from deva_ftio.io.cache import Cache
from deva_ftio.io.edits_file import EditsFile, MadeFor
from deva_ftio.io.video import Video
from deva_ftio.networks.sam2 import weights
from deva_ftio.pipeline import edit_checks
from deva_ftio.pipeline.proposals import Proposals
from deva_ftio.pipeline.segmentation import cuts_of
from deva_ftio.pipeline.settings import RunSettings
from deva_ftio.stages.edits.propagation import Progress, preview, propagate
from deva_ftio.stages.edits.replay import Replay
from deva_ftio.stages.edits.tracked import Request, Stretch
from deva_ftio.stages.outcome import Outcome

if TYPE_CHECKING:
    from deva_ftio.networks.sam2.tracker import Tracker

Report = Callable[[Progress], None]


class Editor:
    """Applies lists of edits to one video. A list that is like the last one costs little."""

    def __init__(
        self,
        video: Video,
        proposals: Proposals,
        automatic: Outcome,
        settings: RunSettings,
        results: Cache,
    ) -> None:
        self._video, self._proposals = video, proposals
        self._settings, self._cache = settings, results
        self._find_cuts = cache(partial(cuts_of, video, results))
        geometry = edit_checks.geometry_of(video)
        self._replay = Replay(proposals.tracks, automatic, geometry, self._find_cuts)

    @cached_property
    def made_for(self) -> MadeFor:
        return edit_checks.made_for(self._proposals)

    def check_made_for(self, file: EditsFile) -> None:
        edit_checks.check_made_for(file, self._video.name, self._proposals.tracks)

    def check(self, edits: Sequence[Edit]) -> None:
        """Refuse what `apply` would, as far as that can be told without tracking."""
        self._replay.check(edits)
        refuse_if(edit_checks.missing(edits, self._settings))

    def apply(self, edits: Sequence[Edit], progress: Report | None = None) -> Outcome:
        """`progress` hears of each frame that is tracked, and may raise an exception to cancel."""
        return self._replay.apply(edits, partial(self._propagate, progress=progress))

    def prepare(self, frame: int) -> None:
        """Do the slow half of a `preview` on this frame, counted among those that are used."""
        self._find_cuts()
        self._tracker.encode(frame)

    def preview(self, edits: Sequence[Edit], edit: Add | Fix) -> LabelMap:
        """The mask of 0 and 1 that `edit` would give on its own frame if it followed `edits`."""
        request = self._replay.request(edits, edit, self._propagate)
        drawing = request.marks.drawing
        return drawing.mask if drawing else preview(self._tracker, request)

    @cached_property
    def _tracker(self) -> "Tracker":
        refuse_if(weights.missing(self._settings.retracking))
        from deva_ftio.networks.sam2.tracker import Tracker

        return Tracker(self._video.frames, self._settings.retracking, self._settings.hardware)

    @cached_property
    def _tracker_key(self) -> object:
        refuse_if(weights.missing(self._settings.retracking))
        tracker = weights.fingerprint_on(self._settings.retracking, self._settings.hardware)
        return self._video.frames.digest, tracker

    def _propagate(self, request: Request, progress: Report | None = None) -> Stretch:
        def make() -> Stretch:
            with _progress_bar(len(request.frames), progress) as report:
                return propagate(self._tracker, request, report)

        return self._cache.fetch("edited", (self._tracker_key, _key(request)), Stretch, make)


def edited_outcome(
    video: Video,
    proposals: Proposals,
    automatic: Outcome,
    file: EditsFile,
    settings: RunSettings,
    results: Cache,
) -> Outcome:
    """`automatic` after the edits that `file` has for this video."""
    if not (edits := file.edits.get(video.name)):
        return automatic
    editor = Editor(video, proposals, automatic, settings, results)
    editor.check_made_for(file)
    return editor.apply(edits)


def _key(request: Request) -> object:
    marks, frames, old = request.marks, request.frames, request.old
    return (
        (marks.frame, marks.points, marks.exclude, marks.box),
        marks.drawing and marks.drawing.digest,
        (frames.start, frames.stop),
        None if old is None else (sorted(old), digest_of_masks(old[t] for t in sorted(old))),
    )


@contextmanager
def _progress_bar(total: int, instead: Report | None) -> Iterator[Report]:
    if instead:
        yield instead
        return
    with tqdm(desc="Tracking an edit", total=total, leave=False, disable=None) as bar:
        yield lambda _: bar.update()
