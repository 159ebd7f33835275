"""The review of one run: its open videos, its edits, and saving them as results."""

import logging
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from msgspec import structs

from deva_ftio.core.edits import Edit
from deva_ftio.core.errors import FtioError, describe
from deva_ftio.core.threads import cores, set_thread_budget
from deva_ftio.io.edits_file import EditsFile, read_edits
from deva_ftio.outputs.folder import RUN, OutFolder, refuse_nested
from deva_ftio.pipeline.command import command_of
from deva_ftio.pipeline.plan import make_plan
from deva_ftio.pipeline.record import RECORD
from deva_ftio.pipeline.run import run
from deva_ftio.review.edit_log import EditLog
from deva_ftio.review.open_video import OpenVideo
from deva_ftio.review.opening import EDITS, OpenedRun, open_run
from deva_ftio.review.settings import ReviewSettings

_MOST_OPEN_VIDEOS = 3  # each holds its proposals and SAM 2's features

log = logging.getLogger(__name__)


class Review:
    def __init__(self, opened: OpenedRun) -> None:
        self.run, path = opened, opened.out / EDITS
        self.settings = structs.replace(opened.plan.settings, edits=path)
        self.command = command_of(self.settings)  # gives the masks that saving does
        self.videos = {
            v.name: v for v in opened.plan.dataset.videos if v.name in opened.record.inputs
        }
        given = opened.given_edits
        first = read_edits(given) if given and not path.exists() else EditsFile()
        self.log = EditLog(path, first, list(self.videos), OutFolder(opened.out, RUN, ()).earlier)
        self.notices = _notices(opened)
        self.save_problem: str | None = None
        self.saves = 0
        self._saved = self._published_edits()
        self._saving: threading.Thread | None = None
        self._open: dict[str, OpenVideo] = {}
        self._opening = threading.Lock()

    @property
    def is_saved(self) -> bool:
        """Whether the results in the folder are those of the present edits."""
        return self._saved == self.log.file.edits

    @property
    def is_saving(self) -> bool:
        return self._saving is not None

    def video(self, name: str) -> OpenVideo:
        if name not in self.videos:
            raise FtioError(f"The run has no video named {name}; reload the page.")
        with self._opening:
            video = self._open.pop(name, None)
            video = video or OpenVideo(self.run.work_on(self.videos[name]), self.log)
            idle = [other for other in self._open.values() if not other.is_busy]
            for other in idle[: 1 - _MOST_OPEN_VIDEOS]:
                self._open.pop(other.name).close()
            self._open[name] = video
            return video

    def save(self) -> None:
        """Start to publish the results, as the run with these edits would."""
        _check_is_own_folder(self.run.out)
        with self.log.lock:
            if any(video.is_busy for video in list(self._open.values())):
                raise FtioError("An edit is still being applied; save when it is done.")
            if not self._saving:
                self.log.ensure_written()
                self.save_problem = None
                self._saving = threading.Thread(target=self._publish, args=[self.log.file.edits])
                self._saving.start()

    def close(self) -> None:
        for video in self._open.values():
            video.close()
        if saving := self._saving:
            log.info("Finishing the save.")
            saving.join()

    def _publish(self, edits: Mapping[str, tuple[Edit, ...]]) -> None:
        try:
            result = run(make_plan(self.settings), self.run.out)
            if result.failures.keys().isdisjoint(self.videos):
                self._saved = edits
            result.raise_failures()
        except Exception as error:
            if not isinstance(error, FtioError | OSError | MemoryError):
                log.exception("Saving failed.")
            self.save_problem = describe(error)
        finally:
            self.saves += 1
            self._saving = None

    def _published_edits(self) -> Mapping[str, tuple[Edit, ...]] | None:
        """None if it is not known which edits the results in the folder have."""
        given, path = self.run.given_edits, self.log.path
        if given is None:
            return {}
        started = (self.run.out / RECORD).stat().st_mtime - self.run.record.timings["seconds"]
        is_in_use = given == path or not path.exists()
        return self.log.file.edits if is_in_use and given.stat().st_mtime <= started else None


@contextmanager
def open_review(settings: ReviewSettings) -> Iterator[Review]:
    """Whatever would keep the first video from opening is raised here."""
    opened = open_run(settings)
    set_thread_budget(opened.plan.settings.workers or cores())
    with _locked(opened.out):
        review = Review(opened)
        try:
            review.video(next(iter(review.videos)))
            yield review
        finally:
            review.close()


@contextmanager
def _locked(out: Path) -> Iterator[None]:
    lock = FileLock(OutFolder(out, RUN, ()).scratch.with_name("review.lock"))
    with suppress(Timeout):
        lock.acquire(timeout=0)
    if not lock.is_locked:
        raise FtioError(f"{out} is being reviewed already; use that page, or stop that command.")
    try:
        yield
    finally:
        lock.release()


def _check_is_own_folder(out: Path) -> None:
    try:
        refuse_nested(out)
    except FtioError:
        raise FtioError(
            f"Saving would change a job of a sweep or a table; copy {out} elsewhere, with its "
            "edits, and review the copy."
        ) from None


def _notices(opened: OpenedRun) -> list[str]:
    given, own, notices = opened.given_edits, opened.out / EDITS, []
    if opened.is_snapshot:
        notices.append(
            "The run's masks are edited as they are, without its source and method. The objects "
            "keep their ids but may have new names."
        )
    if given and given != own and own.exists():
        notices.append(f"The run applied {given}, but this page shows and saves {own}.")
    return notices
