"""`deva-ftio-guide action=segment`."""

import logging

from deva_ftio.cli.guide.job import Job
from deva_ftio.core.errors import FtioError
from deva_ftio.core.tracks import Tracks
from deva_ftio.guidance.drawings import Drawing, numbered, put_into, read_drawing
from deva_ftio.guidance.model_file import Model
from deva_ftio.guidance.one_shot.segmenter import OneShotSegmenter
from deva_ftio.guidance.segmenting import segment_one_shot, segment_with_sam2
from deva_ftio.io.video import Video
from deva_ftio.networks.backbone import backbone_on
from deva_ftio.outputs.pngs import write_masks
from deva_ftio.pipeline.segmentation import cuts_of
from deva_ftio.scoring.matching import DAVIS_PROPOSALS

log = logging.getLogger(__name__)


def segment(job: Job) -> None:
    settings, (video, *others) = job.settings, job.dataset.videos
    if others:
        raise FtioError(f"A mask is of one video; name it, as in dataset.videos=[{video.name}].")
    assert settings.mask is not None
    drawing = read_drawing(settings.mask, settings.frame, video.frames)
    result = job.result_for(video) if settings.result else None
    first_id = settings.object or (result.count + 1 if result else 1)
    last_id = numbered(drawing.tracks, first_id).count
    if job.dataset.is_davis and last_id > DAVIS_PROPOSALS:
        log.warning("DAVIS takes ids up to %d; object=N would replace id N.", DAVIS_PROPOSALS)
    masks = f"masks/{video.name}"
    job.folder.claim(f"{masks}/{name}.png" for name in video.frames.names)

    objects = numbered(_propagate(job, video, drawing), first_id)
    tracks = put_into(result, objects) if result else objects
    write_masks(job.folder.staging / masks, video.frames.names, tracks)
    job.folder.publish(keep=lambda name: not name.startswith(f"{masks}/"))
    ids = f"id {first_id}" if first_id == last_id else f"ids {first_id} to {last_id}"
    print(f"Masks, with what was drawn as {ids}: {job.folder.path / masks}")


def _propagate(job: Job, video: Video, drawing: Drawing) -> Tracks:
    settings = job.settings
    hardware, cuts = settings.hardware, cuts_of(video, job.cache)
    if settings.segmenter == "sam2":
        return segment_with_sam2(video.frames, drawing, settings.sam2, hardware, cuts=cuts)
    backbone = backbone_on(hardware)
    parent = Model.load(settings.model).parent.to(backbone.device)
    # Its features are not cached: at 2 MB a frame, one long video would evict everything else.
    segmenter = OneShotSegmenter(backbone, parent, settings.one_shot)
    return segment_one_shot(video.frames, drawing, segmenter, cuts=cuts)
