"""`deva-ftio-guide action=rank`."""

from functools import partial
from pathlib import PurePosixPath

import msgspec
from PIL import Image

from deva_ftio.cli.guide.job import Job
from deva_ftio.cli.printing import print_table
from deva_ftio.core.errors import FtioError, refuse_if
from deva_ftio.core.tracks import Tracks
from deva_ftio.guidance.api import Guidance, rank_video
from deva_ftio.io.video import Video
from deva_ftio.outputs.contact_sheet import contact_sheet
from deva_ftio.outputs.folder import OutFolder
from deva_ftio.outputs.jsons import write_json
from deva_ftio.pipeline.workers import Failure, attempt

GUIDANCE = "guidance.json"


def rank(job: Job) -> None:
    """A video that fails, or is not in this run, keeps what an earlier run left for it."""
    job.folder.claim([GUIDANCE, *map(_sheet_of, job.dataset.videos)])
    ranked, failures = {}, []
    for video in job.dataset.videos:
        outcome = attempt(partial(_stage_video, job, video))
        video.frames.close()
        job.cache.trim()
        if isinstance(outcome, Failure):
            failures.append(outcome.message)
        else:
            ranked[video.name] = outcome
    if ranked:
        _publish(job.folder, ranked)
        print_table(
            ("video", "best frame", "next best", "together"),
            (
                (name, one.best, list(one.ranking[1:4]), list(one.together))
                for name, one in ranked.items()
            ),
        )
        print(f"Contact sheets, and the frames to draw on: {job.folder.path}")
    refuse_if(list(dict.fromkeys(failures)))


def _publish(folder: OutFolder, ranked: dict[str, Guidance]) -> None:
    file, earlier = folder.path / GUIDANCE, {}
    if file.is_file():
        earlier = msgspec.json.decode(file.read_bytes(), type=dict[str, Guidance])
    write_json(folder.staging / GUIDANCE, earlier | ranked)
    replaced = {f"frames/{video}" for video in ranked}
    folder.publish(keep=lambda name: str(PurePosixPath(name).parent) not in replaced)


def _stage_video(job: Job, video: Video) -> Guidance:
    """Stage the video's pictures, and give its guidance in the frame numbers of the input."""
    settings, frames = job.settings, video.frames
    masks = _masks_of_object(job, video)
    guidance = rank_video(
        frames, settings.ranking, masks, settings.model, settings.hardware, job.cache
    )
    pictures = {_sheet_of(video): contact_sheet(frames, guidance)}
    for index in sorted({guidance.best, *guidance.together}):
        name = f"frames/{video.name}/{frames.names[index]}.png"
        pictures[name] = Image.fromarray(frames.at_input_size(index))
    for name, picture in pictures.items():
        (job.folder.staging / name).parent.mkdir(parents=True, exist_ok=True)
        picture.save(job.folder.staging / name, compress_level=1)
    number = frames.input_indices.__getitem__
    return Guidance(tuple(map(number, guidance.ranking)), tuple(map(number, guidance.together)))


def _masks_of_object(job: Job, video: Video) -> Tracks | None:
    if (id_ := job.settings.object) is None:
        return None
    result = job.result_for(video)
    if id_ > result.count or not result.volumes[id_]:
        raise FtioError(f"{job.settings.result} has no id {id_} in {video.name}; check object=.")
    return result.keep([id_])


def _sheet_of(video: Video) -> str:
    return f"contact_sheets/{video.name}.png"
