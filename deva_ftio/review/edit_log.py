"""`edits.yaml` in the run's folder, with undo and redo. The file is the only list of edits."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from deva_ftio.core.digests import digest_of
from deva_ftio.core.edits import Edit
from deva_ftio.io.edits_file import EditsFile, MadeFor, read_edits, write_edits
from deva_ftio.io.files import write_atomically
from deva_ftio.io.folders import composed


class EditLog:
    """Follows what is typed into the file by hand, too. Hold `lock` from reading to changing."""

    def __init__(self, path: Path, first: EditsFile, videos: Sequence[str], backups: Path) -> None:
        """`first` holds while there is no file."""
        self.path, self.lock = path, threading.RLock()
        self._videos = {composed(name): name for name in videos}
        self._backups = backups
        self._file = self._renamed(first)
        self._text: bytes | None = None  # from which `_file` was read
        self._is_ours = False  # whether `_text` is as we wrote it
        self._undone: dict[str, list[Edit]] = defaultdict(list)

    @property
    def file(self) -> EditsFile:
        with self.lock:
            text = self.path.read_bytes() if self.path.exists() else None
            if text != self._text:
                self._file = EditsFile() if text is None else self._renamed(read_edits(self.path))
                self._text, self._is_ours = text, False
                self._undone.clear()
            return self._file

    def edits(self, video: str) -> tuple[Edit, ...]:
        return self.file.edits.get(video, ())

    def undone(self, video: str) -> Sequence[Edit]:
        return self._undone[video]

    def add(self, video: str, edit: Edit, made_for: MadeFor) -> None:
        self._write(self.file.with_video(video, (*self.edits(video), edit), made_for))
        self._undone[video].clear()

    def undo(self, video: str, made_for: MadeFor) -> None:
        if edits := self.edits(video):
            self._write(self.file.with_video(video, edits[:-1], made_for))
            self._undone[video].append(edits[-1])

    def redo(self, video: str, made_for: MadeFor) -> None:
        edits, undone = self.edits(video), self._undone[video]
        if undone:
            self._write(self.file.with_video(video, (*edits, undone[-1]), made_for))
            undone.pop()

    def ensure_written(self) -> None:
        with self.lock:
            if not self.path.exists():
                self._write(self.file)

    def _write(self, file: EditsFile) -> None:
        if self._text and not self._is_ours:  # its comments and layout are about to be lost
            write_atomically(self._backups / f"edits-{digest_of(self._text)[:8]}.yaml", self._text)
        write_edits(self.path, file)
        self._file, self._text, self._is_ours = file, self.path.read_bytes(), True

    def _renamed(self, file: EditsFile) -> EditsFile:
        """With each video's name spelt as its file spells it."""

        def own(name: str) -> str:
            return self._videos.get(composed(name), name)

        return replace(
            file,
            edits={own(name): edits for name, edits in file.edits.items() if edits},
            made_for={own(name): digests for name, digests in file.made_for.items()},
        )
