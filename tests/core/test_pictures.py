"""Pictures as callers have them."""

import numpy as np
import pytest
from PIL import Image

from deva_ftio import FtioError, Tracks
from deva_ftio.core.pictures import as_pictures
from tests.support import moving_box

PICTURES, MASKS = moving_box(3, (30, 40), size=8)
TRACKS = Tracks.from_frames(MASKS)


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_pil_images(mode):
    images = (Image.fromarray(picture).convert(mode) for picture in PICTURES)
    assert np.array_equal(list(as_pictures(images, TRACKS)), PICTURES)


def test_torch_tensors():
    torch = pytest.importorskip("torch")
    stack = torch.from_numpy(PICTURES)
    planes = stack.permute(0, 3, 1, 2)
    for given in (stack, planes, list(planes), (planes / 255).requires_grad_()):
        assert np.array_equal(list(as_pictures(given, TRACKS)), PICTURES)
    with pytest.raises(FtioError, match="before normalising"):
        as_pictures(planes / 128 - 1)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (PICTURES[:2], "one for each mask"),
        (PICTURES[:, 1:], "one for each mask"),
        (PICTURES / 255, "float64"),
        (PICTURES[..., 0], "give uint8 RGB"),
        ([Image.fromarray(mask.astype(np.uint16)) for mask in MASKS], "uint16"),
        ([*PICTURES[:2], PICTURES[2, 1:]], "Picture 2 has the shape"),
        ([], "no pictures"),
        ("clip.mp4", "a sequence of frames"),
    ],
)
def test_what_is_refused(given, message):
    with pytest.raises(FtioError, match=message):
        list(as_pictures(given, TRACKS))
