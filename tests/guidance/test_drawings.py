import numpy as np
import pytest
from PIL import Image

from deva_ftio.core.errors import FtioError
from deva_ftio.core.tracks import Tracks
from deva_ftio.guidance.drawings import numbered, put_into, read_drawing
from deva_ftio.io.frames import FolderFrames
from deva_ftio.io.sampling import Sampling
from deva_ftio.outputs.pngs import palette_png
from tests.guidance.clips import SHAPE, gaussian_blur, moving_disc, write_clip
from tests.support import save_masks


@pytest.fixture
def frames(tmp_path):
    write_clip(tmp_path, "disc", *moving_disc(6))
    return FolderFrames(tmp_path / "frames/disc", Sampling(stride=2))


def test_a_frame_is_given_by_its_number_in_the_input_or_by_name(tmp_path, frames):
    truth = tmp_path / "truth/disc"
    assert read_drawing(truth / "00000.png", 4, frames).frame_indices == (2,)
    assert read_drawing(truth / "00002.png", None, frames).frame_indices == (1,)
    assert read_drawing(truth, None, frames).frame_indices == (0, 1, 2)


def test_an_object_drawn_only_on_a_skipped_frame_is_refused(tmp_path, frames):
    (tmp_path / "truth/disc/00003.png").write_bytes(palette_png(2 * moving_disc(1)[1][0]))
    with pytest.raises(FtioError, match="such as 00003; draw it on a frame from 0 to 4"):
        read_drawing(tmp_path / "truth/disc", None, frames)


def test_each_object_may_have_a_folder_of_its_own(tmp_path, frames):
    for folder, frame in (("1", 4), ("2", 0)):
        save_masks(tmp_path / "drawn" / folder, moving_disc(1)[1], f"{frame:05}.png")
    objects = read_drawing(tmp_path / "drawn", None, frames).objects_in(range(3))
    assert {label: list(masks) for label, masks in objects.items()} == {1: [2], 2: [0]}


def test_objects_keep_the_order_of_their_ids_and_void_is_none(tmp_path, frames):
    ids = np.zeros(SHAPE, np.uint8)
    ids[0, :3] = 9, 255, 4
    (tmp_path / "mask.png").write_bytes(palette_png(ids))
    assert read_drawing(tmp_path / "mask.png", 0, frames).tracks[0][0, :3].tolist() == [2, 0, 1]


@pytest.mark.parametrize(
    ("mask", "frame", "message"),
    [
        (np.zeros(SHAPE), 0, "is empty"),
        (gaussian_blur(255 * moving_disc(1)[1][0]), 0, "soft"),
        (np.ones((5, 5)), 0, "at the size of the frames"),
        (np.ones(SHAPE), 3, "from 0 to 4 in steps of 2"),
        (np.ones(SHAPE), None, "with frame="),
    ],
)
def test_bad_drawings_are_refused(tmp_path, frames, mask, frame, message):
    Image.fromarray(mask.astype(np.uint8)).save(tmp_path / "mask.png")
    with pytest.raises(FtioError, match=message):
        read_drawing(tmp_path / "mask.png", frame, frames)


@pytest.mark.parametrize(("id_", "expected"), [(3, [1, 3, 2, 3]), (2, [1, 2, 0, 2])])
def test_an_object_goes_in_front_and_replaces_its_id(id_, expected):
    result, new = Tracks.from_frames([[[1, 1, 2, 0]]]), Tracks.from_frames([[[0, 1, 0, 1]]])
    assert put_into(result, numbered(new, id_))[0].tolist() == [expected]


def test_ids_past_the_palette_are_refused():
    with pytest.raises(FtioError, match="256"):
        numbered(Tracks.from_frames([[[1, 2]]]), 255)
