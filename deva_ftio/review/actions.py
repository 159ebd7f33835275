"""What the page may ask for: each class is a request's JSON, with its name as `action`."""

from collections.abc import Sequence
from typing import Any

import cv2
import msgspec
import numpy as np

from deva_ftio.core.digests import digest_of
from deva_ftio.core.edits import Add, Edit, Fix
from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import Mask
from deva_ftio.core.settings import Natural
from deva_ftio.io.edits_file import parse_edit, plain
from deva_ftio.outputs.viewer.assets import Assets, pack
from deva_ftio.outputs.viewer.description import Json
from deva_ftio.review.open_video import OpenVideo
from deva_ftio.review.page import run_json
from deva_ftio.review.session import Review


class _Action(msgspec.Struct, tag_field="action", tag=str.lower):
    video: str


class Status(_Action):
    def perform(self, review: Review) -> Json:
        return _status(review, review.video(self.video))


class Summary(_Action):
    def perform(self, review: Review) -> Json:
        return run_json(review)


class Save(_Action):
    def perform(self, review: Review) -> Json:
        review.save()
        return _status(review, review.video(self.video))


class _WithEdit(_Action):
    edit: dict[str, Any]  # as in the edits file, but for `mask`, which holds run lengths

    def parsed(self, review: Review, video: OpenVideo) -> Edit:
        for fields in self.edit.values():
            # The edits file would take a path here, and the page may name none.
            if isinstance(fields, dict) and "mask" in fields:
                fields["mask"] = _drawn_mask(fields["mask"], video.assets)
        return parse_edit(self.edit, review.run.out, "This edit")


class Apply(_WithEdit):
    def perform(self, review: Review) -> Json:
        video = review.video(self.video)
        video.add(self.parsed(review, video))
        return _status(review, video)


class Preview(_WithEdit):
    def perform(self, review: Review) -> Json:
        video = review.video(self.video)
        if not isinstance(edit := self.parsed(review, video), Add | Fix):
            raise FtioError("Only add and fix have a preview.")
        return pack([video.preview(edit)], video.assets.shape)


class _Step(_Action):
    revision: str  # of the edits that the tab shows

    def perform(self, review: Review) -> Json:
        video = review.video(self.video)
        with review.log.lock:
            if self.revision != _status(review, video)["revision"]:
                raise FtioError("The edits have changed in another tab; look, and try again.")
            self.take(video)
        return _status(review, video)

    def take(self, video: OpenVideo) -> None:
        raise NotImplementedError


class Undo(_Step):
    def take(self, video: OpenVideo) -> None:
        video.undo()


class Redo(_Step):
    def take(self, video: OpenVideo) -> None:
        video.redo()


class Cancel(_Step):
    def take(self, video: OpenVideo) -> None:
        video.cancel()


class Prepare(_Action):
    frame: Natural  # among those that are used

    def perform(self, review: Review) -> Json:
        video = review.video(self.video)
        if self.frame < len(video.assets.view.frames):
            video.prepare(self.frame)
        return {}


class Tracked(_Action):
    """The mask that the edit in progress has on a frame."""

    frame: Natural

    def perform(self, review: Review) -> Json:
        video = review.video(self.video)
        tracking = video.tracking
        return pack([tracking.masks.get(self.frame) if tracking else None], video.assets.shape)


AnyAction = Status | Summary | Save | Apply | Preview | Undo | Redo | Cancel | Prepare | Tracked


def _status(review: Review, video: OpenVideo) -> Json:
    with review.log.lock:
        edits, undone = _shown(video.follow_edits()), _shown(review.log.undone(video.name))
        tracking = video.tracking
        frames = list(tracking.masks) if tracking else []
        spread = {"span": (min(frames), max(frames) + 1), "done": len(frames)} if frames else None
        return {
            "video": video.name,
            "edits": edits,
            "undone": undone,
            "revision": digest_of(edits, undone),
            "isBusy": video.is_busy,
            "version": video.assets.version,
            "applied": len(video.applied),
            "tracking": spread | {"total": tracking.total} if spread and tracking else None,
            "problem": video.problem,
            "isSaving": review.is_saving,
            "isSaved": review.is_saved,
            "saves": review.saves,
            "saveProblem": review.save_problem,
        }


def _shown(edits: Sequence[Edit]) -> list[Json]:
    return [plain(edit, lambda drawing: drawing.digest) for edit in edits]


def _drawn_mask(lengths: object, assets: Assets) -> Mask:
    """At the input's size, from the lengths of runs that are off and on in turn on the page."""
    runs, (height, width) = msgspec.convert(lengths, list[Natural]), assets.shape
    if sum(runs) != height * width:
        raise FtioError("The drawing does not have the frame's size; reload the page.")
    drawn = np.repeat(np.arange(len(runs)) % 2 * 255, runs).astype(np.uint8).reshape(height, width)
    return cv2.resize(drawn, assets.view.frames.input_shape[::-1]) > 127
