"""What many tests share."""

import subprocess
import sys
from pathlib import Path

from deva_ftio.data.annotations import FolderAnnotations
from deva_ftio.data.frames import FolderFrames
from deva_ftio.data.mask_folders import mask_for_every_frame
from deva_ftio.data.masks import read_tracks
from deva_ftio.data.video import Video

CHECKOUT = Path(__file__).parents[1]
SAMPLE = CHECKOUT.parent / "shared" / "davis_sample"


def sample_names():
    return (SAMPLE / "ImageSets/2017/val.txt").read_text().split()


def sample_video(name):
    truth = FolderAnnotations(SAMPLE / "Annotations_unsupervised/480p" / name, davis_rules=True)
    return Video(name, FolderFrames(SAMPLE / "JPEGImages/480p" / name), truth)


def sample_masks(folder, video):
    files = mask_for_every_frame(SAMPLE / folder / video.name, video.frames)
    return read_tracks(files, video.frames.shape)


def command_line(name, *arguments):
    """`deva-ftio` (name "run"), or `deva-ftio-<name>`, as installed from this checkout."""
    program = "deva-ftio" if name == "run" else f"deva-ftio-{name}"
    return [str(Path(sys.executable).with_name(program)), *map(str, arguments)]


def command(name, *arguments, cwd, succeeds=True, **options):
    """Run a command as a user would, and check its exit code and that it shows no traceback."""
    done = subprocess.run(
        command_line(name, *arguments), cwd=cwd, capture_output=True, text=True, **options
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    return done
