"""Small clips with detections, on disk as DEVA's script and the hook both read them."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from deva_ftio.io.frames import FolderFrames
from deva_ftio.io.masks.png import read_mask
from deva_ftio.io.video import Video
from deva_ftio.networks.hardware import Hardware
from deva_ftio.sources.deva.settings import DevaSettings
from deva_ftio.sources.deva.source import DevaSource
from tests.support import SAMPLE


@dataclass(frozen=True)
class Clip:
    root: Path
    name: str = "clip"

    @property
    def frames(self):
        return self.root / "frames"

    @property
    def detections(self):
        return self.root / "detections"

    @property
    def weights(self):
        return self.root / "weights.pth"

    @property
    def video(self):
        return Video(self.name, FolderFrames(self.frames / self.name))

    def mask_file(self, index):
        return self.detections / self.name / f"{index:05}.png"

    def write(self, pictures, masks, mode="RGB"):
        for folder in (self.frames, self.detections):
            (folder / self.name).mkdir(parents=True)
        for index, (picture, ids) in enumerate(zip(pictures, masks, strict=True)):
            Image.fromarray(picture).save(self.frames / self.name / f"{index:05}.jpg")
            write_ids(self.mask_file(index), ids, mode)
        self.weights.write_bytes(b"never loaded")
        return self

    def list_segments(self, form, choose=lambda ids: ids):
        """Write the JSON for the ids that `choose` returns: "beside" each PNG, or "global"."""
        entries = []
        for file in sorted((self.detections / self.name).glob("*.png")):
            ids = [one for one in np.unique(read_mask(file).ids.labels).tolist() if one]
            segments = [{"id": one, "category_id": 1, "score": 0.9} for one in choose(ids)]
            entries.append({"file_name": f"{file.stem}.jpg", "segments_info": segments})
            if form == "beside":
                file.with_suffix(".json").write_text(json.dumps(segments))
        if form == "global":
            videos = [{"video_id": self.name, "annotations": entries}]
            (self.detections / "pred.json").write_text(json.dumps({"annotations": videos}))

    def move_under_pan_pred(self):
        (self.detections / "pan_pred").mkdir()
        (self.detections / self.name).rename(self.detections / "pan_pred" / self.name)

    def source(self, hardware=Hardware("cpu"), **options):
        options = {"detections": self.detections, "weights": self.weights} | options
        return DevaSource(DevaSettings(**options), hardware, is_benchmark=True)


def write_ids(file, ids, mode="RGB"):
    if mode == "RGB":
        image = Image.fromarray(np.dstack([ids, ids >> 8, ids >> 16]).astype(np.uint8))
    else:
        image = Image.fromarray(np.searchsorted(np.union1d(ids, 0), ids).astype(np.uint8))
        if mode == "P":
            image.putpalette(bytes(range(256)) * 3)
    image.save(file)


def drawn_clip(root, length=8, mode="RGB", shape=(96, 128)):
    """Two boxes of equal area that move, detected under other ids in each frame."""
    labels = np.zeros((length, *shape), np.int64)
    for index, frame in enumerate(labels):
        frame[8:40, 8 + index : 48 + index] = 1
        frame[48:80, 70 - index : 110 - index] = 2
    colours = np.array([(30, 30, 30), (220, 40, 40), (40, 80, 220)], np.uint8)
    ids = [np.where(frame, frame * 1000 + index, 0) for index, frame in enumerate(labels)]
    return Clip(root).write(colours[labels], ids, mode)


def sample_clip(root, name, length, mode="RGB", step=4):
    """The start of a video of the sample with its detections, at every `step`th pixel."""
    frames = FolderFrames(SAMPLE / "JPEGImages/480p" / name)
    files = sorted((SAMPLE / "detections" / name).glob("*.png"))[:length]
    pictures = [frames[index][::step, ::step] for index in range(length)]
    masks = [read_mask(file).ids.to_array()[::step, ::step] for file in files]
    return Clip(root, name).write(pictures, masks, mode)
