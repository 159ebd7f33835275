"""The batched tracker, against transformers' own predictor."""

import numpy as np
import pytest

from deva_ftio.networks.hardware import Hardware
from deva_ftio.networks.sam2.settings import NetworkSettings
from tests.sam2.clips import CPU, iou, two_balls

pytestmark = pytest.mark.sam2

SIZE = 128
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]


def network_on(hardware):
    from deva_ftio.networks.sam2.network import network_for

    return network_for(NetworkSettings(image_size=SIZE), hardware)


def predicted(network, pictures, mask):
    """One object's logits by transformers, with its own handling of the mask."""
    import transformers

    processor = transformers.Sam2VideoProcessor(
        transformers.Sam2ImageProcessor(), transformers.Sam2VideoVideoProcessor(), target_size=SIZE
    )
    session = processor.init_video_session(inference_device=network.device)
    processor.add_inputs_to_inference_session(session, 0, 1, input_masks=mask)
    outputs = (network.model(session, frame=network.pixels(one)[0]) for one in pictures)
    return [output.pred_masks[0, 0].cpu().numpy() for output in outputs]


@pytest.mark.parametrize("device", DEVICES)
def test_a_batch_of_objects_of_different_ages_gives_transformers_logits(device, monkeypatch):
    from deva_ftio.networks.sam2.memory import MemoryTracker

    network = network_on(Hardware(device))
    monkeypatch.setattr(network, "batches", lambda items: iter([items]))
    pictures, masks = two_balls(20)  # long enough for both memories to fill and share a batch
    pictures[9] = pictures[9, 0, 0]  # and the objects vanish once
    starts, tracker, ours = {1: 0, 2: 2}, MemoryTracker(network, recent_frames=6), []
    for time, picture in enumerate(pictures):
        features = network.encode(picture)
        ours.append(tracker.step(features))
        for label in (label for label, start in starts.items() if start == time):
            tracker.add(features, masks[time], [label])

    for label, start in starts.items():
        theirs = predicted(network, pictures[start:], masks[start] == label)[1:]
        mine = [frame[label].cpu().numpy() for frame in ours[start + 1 :]]
        np.testing.assert_allclose(mine, theirs, atol=0.02 if device == "cpu" else 0.5)
        assert mine[-1].max() > 0 > ours[9][label].max()


def test_pictures_are_prepared_as_by_transformers():
    from transformers import Sam2ImageProcessor

    picture = two_balls(1)[0][0]
    processor = Sam2ImageProcessor(size={"height": SIZE, "width": SIZE})
    theirs = processor(picture, return_tensors="pt").pixel_values
    np.testing.assert_allclose(network_on(CPU).pixels(picture), theirs, atol=0.03)


@pytest.mark.parametrize("device", DEVICES)
def test_mixed_precision_follows_objects_in_a_memory_that_stops_growing(device):
    from deva_ftio.networks.sam2.memory import MemoryTracker

    network, (pictures, masks) = network_on(Hardware(device, mixed_precision=True)), two_balls(19)
    tracker, tokens = MemoryTracker(network, recent_frames=2), []
    tracker.add(network.encode(pictures[0]), masks[0], [1, 2])
    tracker.drop([2])
    with network.model.memory_attention.register_forward_pre_hook(
        lambda _, __, inputs: tokens.append(len(inputs["memory"])), with_kwargs=True
    ):
        for picture in pictures[1:]:
            logits = tracker.step(network.encode(picture))
    assert list(logits) == [1]
    assert iou(network.paint(logits, masks.shape[1:]) == 1, masks[-1] == 1) > 0.8
    assert tokens[-3:] == [3 * (SIZE // 16) ** 2 + 16 * 4] * 3
