"""Applying a list of edits in order, and again at little cost when the list grows or shrinks."""

from collections.abc import Callable, Collection, Sequence
from itertools import takewhile

from deva_ftio.core.edits import Add, Classify, Detach, Drop, Edit, Fix, Keep, Merge, Split, located
from deva_ftio.core.tracks import Tracks
from deva_ftio.stages.edits import exact, tracked
from deva_ftio.stages.edits.geometry import Geometry
from deva_ftio.stages.edits.painting import Painter
from deva_ftio.stages.edits.result import outcome_of
from deva_ftio.stages.edits.state import State
from deva_ftio.stages.edits.tracked import Propagate, Request
from deva_ftio.stages.outcome import Outcome


class Replay:
    """Edits on top of the `automatic` outcome of a video."""

    def __init__(
        self,
        proposals: Tracks,
        automatic: Outcome,
        geometry: Geometry,
        find_cuts: Callable[[], Collection[int]] = tuple,  # called only for add and fix
    ) -> None:
        self._geometry, self._find_cuts = geometry, find_cuts
        self._start = State(proposals, automatic)
        self._history: list[tuple[Edit, State]] = []  # each edit with the state after it
        self._painter = Painter(automatic.tracks)

    def check(self, edits: Sequence[Edit]) -> None:
        """Refuse a wrong name, frame or coordinate, without tracking anything."""
        self._states(edits, tracked.stand_in)

    def apply(self, edits: Sequence[Edit], propagate: Propagate) -> Outcome:
        if not edits:
            return self._start.automatic
        new = edits[len(self._remembered(edits)) :]
        if any(isinstance(edit, Add | Fix) for edit in new):
            self.check(edits)
        history = self._states(edits, propagate)
        if new:  # or else it is an undo, which a redo may follow
            self._history = history
        state = history[-1][1]
        return outcome_of(state, self._painter.paint(state))

    def request(self, edits: Sequence[Edit], edit: Add | Fix, propagate: Propagate) -> Request:
        """What a tracker would be asked for if `edit` followed `edits`."""
        state = self._states(edits, propagate)[-1][1] if edits else self._start
        with located(edit.where):
            return tracked.request_for(state, edit, self._geometry, self._find_cuts())

    def _remembered(self, edits: Sequence[Edit]) -> list[tuple[Edit, State]]:
        """The start of the history, for as long as `edits` agree with it."""
        pairs = zip(edits, self._history, strict=False)
        return [step for _, step in takewhile(lambda pair: pair[0] == pair[1][0], pairs)]

    def _states(self, edits: Sequence[Edit], propagate: Propagate) -> list[tuple[Edit, State]]:
        history = self._remembered(edits)
        for edit in edits[len(history) :]:
            state = (history[-1][1] if history else self._start).copy()
            with located(edit.where):
                self._step(state, edit, propagate)
            history.append((edit, state))
        return history

    def _step(self, state: State, edit: Edit, propagate: Propagate) -> None:
        match edit:
            case Drop():
                exact.drop(state, edit)
            case Keep():
                exact.keep(state, edit)
            case Merge():
                exact.merge(state, edit)
            case Detach():
                exact.detach(state, edit)
            case Split():
                exact.split(state, edit, self._geometry)
            case Classify():
                exact.classify(state, edit)
            case Add():
                request = tracked.request_for(state, edit, self._geometry, self._find_cuts())
                tracked.add(state, edit, propagate(request), request.marks.frame)
            case Fix():
                request = tracked.request_for(state, edit, self._geometry, self._find_cuts())
                tracked.fix(state, edit, propagate(request), request.marks.frame)
