"""A video that is being reviewed: its result follows its edits, on a thread of its own."""

import logging
import threading
from dataclasses import dataclass, field, replace
from itertools import count

from deva_ftio.core.edits import Add, Edit, Fix
from deva_ftio.core.errors import FtioError, describe
from deva_ftio.core.label_map import LabelMap
from deva_ftio.outputs.viewer.assets import Assets
from deva_ftio.pipeline.editing import Editor
from deva_ftio.pipeline.video_work import VideoWork
from deva_ftio.pipeline.views import video_view
from deva_ftio.review.edit_log import EditLog
from deva_ftio.stages.edits.propagation import Progress
from deva_ftio.stages.outcome import Outcome

_LONG_SIDE = 1280
_versions = count(1)

log = logging.getLogger(__name__)


class _Cancelled(Exception):
    pass


@dataclass
class Tracking:
    """How far the edit that is being tracked has spread."""

    total: int  # frames, at most
    masks: dict[int, LabelMap] = field(default_factory=dict)  # by frame


class OpenVideo:
    def __init__(self, work: VideoWork, edit_log: EditLog) -> None:
        self.name, self._work, self._log = work.video.name, work, edit_log
        self._editor = Editor(work.video, work.proposals, work.automatic, work.settings, work.cache)
        self._editor.check_made_for(edit_log.file)
        self.applied: tuple[Edit, ...] = ()  # the edits that `assets` show
        self.assets = self._assets(work.automatic)
        self.tracking: Tracking | None = None
        self._failure: tuple[tuple[Edit, ...], str] | None = None  # edits, and what went wrong
        self._wanted: tuple[Edit, ...] = ()
        self._thread: threading.Thread | None = None
        self._network = threading.Lock()  # so that two requests do not both load it

    @property
    def is_busy(self) -> bool:
        return self._thread is not None

    @property
    def problem(self) -> str | None:
        return self._failure[1] if self._failure and self._failure[0] == self._wanted else None

    def follow_edits(self) -> tuple[Edit, ...]:
        """Start to bring the result up to date with the edits, and return them."""
        with self._log.lock:
            self._wanted = self._log.edits(self.name)
            if self._is_behind() and not self._thread:
                self._thread = threading.Thread(target=self._catch_up)
                self._thread.start()
            return self._wanted

    def add(self, edit: Edit) -> None:
        with self._log.lock:
            self._editor.check_made_for(self._log.file)
            self._editor.check([*self._log.edits(self.name), edit])
            self._log.add(self.name, edit, self._editor.made_for)
            self._failure = None

    def prepare(self, frame: int) -> None:
        with self._network:
            self._editor.prepare(frame)

    def preview(self, edit: Add | Fix) -> LabelMap:
        with self._network:
            return self._editor.preview(self.applied, edit)

    def undo(self) -> None:
        self._log.undo(self.name, self._editor.made_for)

    def redo(self) -> None:
        self._log.redo(self.name, self._editor.made_for)
        self._failure = None

    def cancel(self) -> None:
        """Undo the last edit that has yet to be tracked, and those after it."""
        edits = self._log.edits(self.name)
        waiting = [
            place
            for place, edit in enumerate(edits)
            if isinstance(edit, Add | Fix) and edits[: place + 1] != self.applied[: place + 1]
        ]
        for _ in edits[waiting[-1] :] if waiting else ():
            self.undo()

    def close(self) -> None:
        with self._log.lock:
            self._wanted, thread = self.applied, self._thread
        if thread:
            thread.join()
        self._work.video.frames.close()

    def _is_behind(self) -> bool:
        return self._wanted != self.applied and not self.problem

    def _catch_up(self) -> None:
        while True:
            with self._log.lock:
                if not self._is_behind():
                    self._thread = None
                    return
                wanted = self._wanted
            try:
                self._apply(_next_stop(self.applied, wanted))
            except _Cancelled:
                pass
            except Exception as error:
                if not isinstance(error, FtioError | OSError | MemoryError):
                    log.exception("An edit of %s failed.", self.name)
                self._failure = wanted, describe(error)
            finally:
                self.tracking = None

    def _apply(self, edits: tuple[Edit, ...]) -> None:
        def note(progress: Progress) -> None:
            if self._wanted[: len(edits)] != edits:
                raise _Cancelled
            if progress.done == 1 or not self.tracking:
                self.tracking = Tracking(progress.total)
            self.tracking.masks[progress.frame] = progress.mask

        self.assets = self._assets(self._editor.apply(edits, note))
        self.applied = edits

    def _assets(self, outcome: Outcome) -> Assets:
        work, edited = self._work, replace(self._work)
        # Only what follows from the outcome is left to be computed again.
        edited.proposals, edited.automatic = work.proposals, work.automatic
        edited.truth, edited.compared, edited.outcome = work.truth, work.compared, outcome
        return Assets(video_view(edited, for_marking=True), _LONG_SIDE, version=next(_versions))


def _next_stop(applied: tuple[Edit, ...], wanted: tuple[Edit, ...]) -> tuple[Edit, ...]:
    """`wanted` as far as its first new edit that tracks, so that each shows when it is done."""
    for place, edit in enumerate(wanted, 1):
        if isinstance(edit, Add | Fix) and wanted[:place] != applied[:place]:
            return wanted[:place]
    return wanted
