"""Our way of running SAM 2's layers, against transformers' own."""

import numpy as np
import pytest

from deva_ftio.networks.hardware import Hardware
from deva_ftio.networks.sam2.prompts import Prompt
from deva_ftio.networks.sam2.segments import Segment
from deva_ftio.networks.sam2.settings import TrackerSettings
from tests.sam2.clips import CPU, iou, two_balls

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.sam2

SIZE = 128
SETTINGS = TrackerSettings(image_size=SIZE, recent_frames=6, stride=1, zoom=False)


@pytest.fixture(scope="module")
def model():
    from deva_ftio.networks.sam2.model import load_model

    return load_model(SETTINGS, CPU)


@pytest.fixture(scope="module")
def predictor():
    from scripts.benchmark_sam2 import load_predictor

    return load_predictor(SETTINGS.weights, SIZE, torch.float32, torch.device("cpu"))


def test_the_encoder_gives_the_same_features_for_a_picture_that_is_not_square(model, predictor):
    picture, size = two_balls(1)[0][0], (96, 256)
    with model.running():
        ours = model.encode(picture, size)
        theirs = predictor.get_image_features(model.pixels(picture, size).permute(2, 0, 1)[None])
    levels = ours.fine, ours.middle, ours.embedding, ours.positions.image
    expected = *theirs.fpn_hidden_states, theirs.fpn_position_encoding[-1]
    for level, reference in zip(levels, expected, strict=True):
        np.testing.assert_allclose(level.flatten(0, 1), reference[:, 0], atol=1e-3)


def test_pictures_are_prepared_alike(model):
    from transformers import Sam2ImageProcessor

    picture = two_balls(1)[0][0]
    processor = Sam2ImageProcessor(size={"height": 256, "width": 256})
    theirs = processor(picture, return_tensors="pt").pixel_values[0].permute(1, 2, 0)
    np.testing.assert_allclose(model.pixels(picture, (256, 256)), theirs, atol=0.03)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_a_batch_of_objects_of_different_ages_is_tracked_alike(
    model, predictor, device, monkeypatch
):
    from transformers import Sam2VideoInferenceSession

    from deva_ftio.networks.sam2.tracker import Tracker

    monkeypatch.setattr(type(model), "batches", lambda _, items: [items] if items else [])
    monkeypatch.setattr("deva_ftio.networks.sam2.windows._MARGIN", SIZE)
    pictures, masks = two_balls(8)
    shape = masks.shape[1:]
    prompts = {1: [Prompt(0, box=(16, 10, 65, 59))], 2: [Prompt(2, box=(134, 70, 175, 111))]}
    ours = dict(Tracker(pictures, SETTINGS, Hardware(device)).propagate(prompts, range(8)))

    for label, (prompt,) in prompts.items():
        session = Sam2VideoInferenceSession(dtype=torch.float32)
        corners = torch.tensor(prompt.box).view(1, 1, 2, 2) * SIZE / torch.tensor(shape[::-1]) - 0.5
        inputs = {"point_coords": corners, "point_labels": torch.tensor([[[2, 3]]])}
        session.add_point_inputs(session.obj_id_to_idx(label), 0, inputs)
        session.obj_with_new_inputs = [label]
        for frame in range(prompt.frame, 8):
            pixels = model.pixels(pictures[frame], (SIZE, SIZE)).permute(2, 0, 1)
            logits = predictor(session, frame=pixels).pred_masks[0, 0].numpy()
            theirs = Segment.from_logits(logits, (0, 0, *shape[::-1]), shape, 1)
            drawn = [one.logits(theirs.bounds, (40, 40)) for one in (ours[frame][label], theirs)]
            error = np.abs(drawn[0] - drawn[1]).mean()  # not 0, since our logits are rounded
            assert error < (0.06 if device == "cpu" else 0.5), (label, frame)
        assert iou(theirs.mask(), masks[-1] == label) > 0.8
