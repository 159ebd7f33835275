"""What a source or a stage knows of an object besides its masks."""

import msgspec


class ObjectInfo(msgspec.Struct, frozen=True, omit_defaults=True):
    """Users' caches hold these across releases, so a new field needs a default."""

    class_name: str | None = None
    confidence: float | None = None  # from 0 to 1: that the track follows one whole object
    frame_confidences: dict[int, float] = {}  # of its masks, on the frames where that is known
    # From a source that knows what an object is. Its tracks are never joined or ranked again.
    saliency: float | None = None  # the highest is 1
    is_trusted: bool = False  # a whole object, whether or not the video is about it
    is_subject: bool = False  # kept by default
    # From `classify`. The parts of one detected object share an instance, which is not a label.
    instance: int | None = None
    apart_from: tuple[int, ...] = ()  # instances that the detector saw beside it; never joined
