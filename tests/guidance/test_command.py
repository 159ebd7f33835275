import csv
import json

import numpy as np
import pytest
from PIL import Image

from deva_ftio.core.digests import digest_of_files
from tests.guidance.clips import gaussian_blur, iou, moving_disc, write_clip
from tests.support import command

pytestmark = pytest.mark.guide


def guide(root, *arguments, **options):
    dataset = "dataset=video", "dataset.path=frames"
    return command("guide", *dataset, "workers=1", *arguments, cwd=root, **options)


def test_ranking_writes_input_frame_numbers_and_survives_a_broken_video(tmp_path):
    pictures, masks = moving_disc(8)
    pictures = [one if index == 6 else gaussian_blur(one) for index, one in enumerate(pictures)]
    write_clip(tmp_path, "disc", pictures, masks)
    write_clip(tmp_path, "broken", pictures[:1], masks[:1])
    (tmp_path / "frames/broken/00000.png").write_text("no picture")
    done = guide(tmp_path, "dataset.stride=2", "out=out", succeeds=False)
    assert "broken/00000.png is damaged" in done.stderr
    ((name, guidance),) = json.loads((tmp_path / "out/guidance.json").read_text()).items()
    assert (name, guidance["ranking"][0], sorted(guidance["ranking"])) == ("disc", 6, [0, 2, 4, 6])
    assert np.array_equal(Image.open(tmp_path / "out/frames/disc/00006.png"), pictures[6])
    assert np.asarray(Image.open(tmp_path / "out/contact_sheets/disc.png")).std() > 20


def test_a_drawn_object_joins_a_result_that_stays_untouched(tmp_path):
    pictures, masks = moving_disc(3)
    earlier = np.zeros_like(masks)
    earlier[:, :8] = 4
    write_clip(tmp_path, "disc", pictures, earlier)
    Image.fromarray(masks[1] * 255).save(tmp_path / "drawn.png")
    before = digest_of_files(sorted(tmp_path.glob("truth/disc/*")))
    arguments = "action=segment", "mask=drawn.png", "frame=1", "result=truth", "one_shot.size=128"
    assert "in the input" in guide(tmp_path, *arguments, "out=truth", succeeds=False).stderr
    assert "as id 5" in guide(tmp_path, *arguments, "out=out").stdout
    last = np.asarray(Image.open(tmp_path / "out/masks/disc/00002.png"))
    assert iou(last == 5, masks[2] > 0) > 0.8
    assert iou(last == 4, earlier[2] > 0) > 0.95
    assert digest_of_files(sorted(tmp_path.glob("truth/disc/*"))) == before


def test_labels_train_a_model_that_is_evaluated_only_on_other_videos(tmp_path):
    for seed, name in enumerate("abc"):
        write_clip(tmp_path, name, *moving_disc(3, seed))
    small = "dataset.truth=truth", "one_shot.size=96"
    seen = *small, "dataset.videos=[a,b]"
    guide(tmp_path, "action=label", *seen, "out=labels")
    recipe = "training.steps=2", "training.variants=[bn0]", "training.components=null"
    guide(tmp_path, "action=train", *seen, *recipe, "labels=labels/labels.json", "out=model")
    evaluate = "action=evaluate", *small, "model=model/guide.safetensors", "out=tables"
    assert "was trained on a" in guide(tmp_path, *evaluate, succeeds=False).stderr
    done = guide(tmp_path, *evaluate, "dataset.videos=[c]", "evaluation.ks=[2]")
    assert "coef. of variation" in done.stdout

    def first_column(name):
        with (tmp_path / "tables" / name).open(encoding="utf-8") as file:
            return [row[0] for row in csv.reader(file)][1:]

    assert {"best", "worst", "middle", "bn0", "coverage"} < set(first_column("selectors.csv"))
    assert first_column("batches.csv") == ["1", "3", "5", "10", "20"]
    assert first_column("together.csv") == ["2"]


def test_all_mistakes_are_named_at_once(tmp_path):
    message = guide(tmp_path, "mask=nowhere.png", "object=2", succeeds=False).stderr
    for part in ("add action=segment", "nowhere.png does not exist", "both result=", "frames"):
        assert part in message
