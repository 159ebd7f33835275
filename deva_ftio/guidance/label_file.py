"""`labels.json`: by video and object id, the J + F (0 to 2) from teaching on each frame."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta

from deva_ftio.core.errors import FtioError
from deva_ftio.guidance.labels import AnnotatedVideo, Performance
from deva_ftio.guidance.study import Case
from deva_ftio.outputs.jsons import write_json

_Content = dict[str, dict[int, list[Annotated[float, Meta(ge=0, le=2)]]]]


def write_labels(path: Path, cases: Sequence[Case]) -> None:
    content: _Content = {
        case.name: dict(zip(case.annotated.objects, case.labels.tolist(), strict=True))
        for case in cases
    }
    write_json(path, content)


def read_labels(path: Path, videos: Sequence[AnnotatedVideo]) -> dict[str, Performance]:
    remedy = "give the labels.json that action=label wrote for this dataset"
    try:
        content = msgspec.json.decode(path.read_bytes(), type=_Content)
    except msgspec.DecodeError as error:
        raise FtioError(f"{path} holds no labels ({error}); {remedy}.") from None
    labels = {}
    for annotated in videos:
        name, length = annotated.video.name, len(annotated.video.frames)
        rows = [content.get(name, {}).get(id_, []) for id_ in annotated.objects]
        if any(len(row) != length for row in rows):
            raise FtioError(f"{path} lacks {length} labels for each object of {name}; {remedy}.")
        labels[name] = np.array(rows)
    return labels
