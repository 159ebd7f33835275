"""Loading any detector, with tiny ones of random weights."""

import json

import numpy as np
import pytest

from deva_ftio.core.errors import FtioError
from deva_ftio.networks.detector.settings import DetectorSettings
from deva_ftio.networks.detector.weights import known_classes
from deva_ftio.networks.hardware import Hardware
from tests.support import textured

NAMES = {0: "N/A", 1: "person", 2: "traffic light"}


@pytest.fixture
def only_names(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"id2label": NAMES}))
    (tmp_path / "preprocessor_config.json").touch()
    (tmp_path / "model.safetensors").write_bytes(b"no weights")
    return DetectorSettings(str(tmp_path))


def test_classes_are_checked_without_the_weights(only_names):
    assert known_classes(["Person", "traffic_light"], only_names) == ("person", "traffic light")
    with pytest.raises(FtioError, match=r"'persn'.*the nearest are person\."):
        known_classes(["persn"], only_names)
    with pytest.raises(FtioError, match=r"its classes are person, traffic light\."):
        known_classes(["N/A"], only_names)


@pytest.mark.sam2
def test_damaged_weights_are_named(only_names):
    from deva_ftio.networks.detector.network import Detector

    with pytest.raises(FtioError, match=r"detector cannot be loaded.*is damaged"):
        Detector(only_names, Hardware("cpu"))


@pytest.mark.sam2
@pytest.mark.parametrize("family", ["Detr", "ConditionalDetr"])  # a softmax and a sigmoid head
def test_boxes_and_classes_are_those_of_transformers(tmp_path, family):
    import torch
    import transformers

    from deva_ftio.networks.detector.network import Detector

    torch.manual_seed(0)
    backbone = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[8] * 4, depths=[1] * 4)
    sizes = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 1, "num_queries": 1}
    config = getattr(transformers, f"{family}Config")(
        backbone_config=backbone, id2label=NAMES, init_std=0.3, **sizes
    )
    model = transformers.AutoModelForObjectDetection.from_config(config).eval()
    for name, buffer in model.named_buffers():
        if "normalization" in name:
            buffer.uniform_(0.5, 1.5)
    processor = getattr(transformers, f"{family}ImageProcessor")()
    model.save_pretrained(tmp_path)
    processor.save_pretrained(tmp_path)
    picture = textured((64, 96), 0)

    ours = Detector(DetectorSettings(str(tmp_path), size=64), Hardware("cpu")).detect(picture)
    with torch.no_grad():
        outputs = model(**processor(images=picture, do_resize=False, return_tensors="pt"))
    (theirs,) = processor.post_process_object_detection(outputs, 0, [(64, 96)])
    best = theirs["scores"].argmax()
    assert ours.probabilities.shape == (1, len(NAMES))
    assert ours.probabilities.argmax() == theirs["labels"][best]
    expected = theirs["boxes"][best].numpy().clip(0, [96, 64, 96, 64])
    np.testing.assert_allclose(ours.boxes[0], expected, atol=0.01)
