import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from deva_ftio.cli.guide.command import run_guide
from deva_ftio.cli.guide.settings import GuideSettings
from deva_ftio.core.errors import FtioError
from deva_ftio.core.settings import checked
from tests.guidance.clips import gaussian_blur, iou, moving_disc, write_clip
from tests.support import command, load_masks, read_json, results_in

pytestmark = pytest.mark.guide


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("deva_ftio.cli.guide.command._use_threads", lambda threads: None)


def guide(dataset=(), out="out", **overrides):
    """The command, in this process, which has torch loaded already."""
    dataset = {"name": "video", "path": "frames", **dict(dataset)}
    settings = checked({"dataset": dataset, "one_shot": {"size": 96}} | overrides, GuideSettings)
    run_guide(settings, Path(out).absolute())


def test_ranking_writes_input_frame_numbers_and_survives_a_broken_video(tmp_path):
    pictures, masks = moving_disc(6)
    pictures = [one if index == 4 else gaussian_blur(one) for index, one in enumerate(pictures)]
    write_clip(tmp_path, "disc", pictures, masks)
    write_clip(tmp_path, "broken", pictures[:1], masks[:1])
    Path("frames/broken/00000.png").write_text("no picture")
    with pytest.raises(FtioError, match=r"broken.00000\.png is damaged"):
        guide({"stride": 2})
    ((name, guidance),) = read_json(Path("out/guidance.json")).items()
    assert (name, guidance["ranking"][0], sorted(guidance["ranking"])) == ("disc", 4, [0, 2, 4])
    assert np.array_equal(Image.open("out/frames/disc/00004.png"), pictures[4])
    assert np.asarray(Image.open("out/contact_sheets/disc.png")).std() > 20


def test_ranking_again_replaces_only_the_videos_that_it_finishes(tmp_path):
    for name in ("a", "ab", "failing"):
        write_clip(tmp_path, name, *moving_disc(3))
    guide(ranking={"selector": "first", "k": 1})
    Path("frames/failing/00001.png").write_text("no picture")
    with pytest.raises(FtioError, match="damaged"):
        guide({"videos": ["a", "failing"]}, ranking={"selector": "last", "k": 1})
    best = {name: one["ranking"][0] for name, one in read_json(Path("out/guidance.json")).items()}
    assert best == {"a": 2, "ab": 0, "failing": 0}
    assert results_in(Path("out")).keys() == {
        "guidance.json",
        *(f"contact_sheets/{name}.png" for name in best),
        *(f"frames/{name}/{frame:05}.png" for name, frame in best.items()),
    }


def test_a_drawn_object_joins_a_result_that_stays_untouched(tmp_path, capsys):
    pictures, masks = moving_disc(3)
    earlier = np.zeros_like(masks)
    earlier[:, :8] = 4
    write_clip(tmp_path, "disc", pictures, earlier)
    Image.fromarray(masks[1] * 255).save("drawn.png")
    before = results_in(Path("truth"))
    overrides = {"action": "segment", "mask": "drawn.png", "frame": 1, "result": "truth"}
    with pytest.raises(FtioError, match="in the input"):
        guide(out="truth", **overrides)
    guide(**overrides)
    assert "as id 5" in capsys.readouterr().out
    last = load_masks(Path("out/masks/disc"))[2]
    assert iou(last == 5, masks[2] > 0) > 0.8
    assert iou(last == 4, earlier[2] > 0) > 0.95
    assert results_in(Path("truth")) == before


def test_segmenting_replaces_only_the_masks_of_its_video(tmp_path):
    for name in ("a", "ab"):
        write_clip(tmp_path, name, *moving_disc(2))
    for name, stride in (("ab", 1), ("a", 1), ("a", 2)):
        guide({"videos": [name], "stride": stride}, action="segment", mask="truth/a/00000.png")
    written = results_in(Path("out")).keys()
    assert written == {"masks/a/00000.png", "masks/ab/00000.png", "masks/ab/00001.png"}


def test_segmenting_stops_at_a_cut(tmp_path):
    pictures, masks = moving_disc(4)
    after_cut = np.where(masks[..., None], pictures, 255 - pictures)[::-1]
    write_clip(tmp_path, "disc", [*pictures, *after_cut], [*masks, *masks[::-1]])
    guide(action="segment", mask="truth/disc/00001.png")
    assert load_masks(Path("out/masks/disc")).any((1, 2)).tolist() == [True] * 4 + [False] * 4


def test_labels_train_a_model_that_is_evaluated_only_on_other_videos(tmp_path, capsys):
    for seed, name in enumerate("abc"):
        write_clip(tmp_path, name, *moving_disc(2, seed))
    seen = {"truth": "truth", "videos": ["a", "b"]}
    guide(seen, "labels", action="label")
    recipe = {"steps": 2, "batch": 8, "variants": ["bn0"], "components": None}
    guide(seen, "model", action="train", training=recipe, labels="labels/labels.json")
    shutil.copytree("frames/a", "frames/renamed")
    shutil.copytree("truth/a", "truth/renamed")
    evaluate = {"action": "evaluate", "model": "model/guide.safetensors"}
    for name in ("a", "renamed"):
        with pytest.raises(FtioError, match=f"was trained on {name}"):
            guide(seen | {"videos": [name]}, **evaluate)
    extent = {"ks": [2], "batches": [1, 3], "seeds": 1}
    guide(seen | {"videos": ["c"]}, evaluation=extent, **evaluate)
    assert "coef. of variation" in capsys.readouterr().out

    def first_column(name):
        with Path("out", name).open(encoding="utf-8") as file:
            return [row[0] for row in csv.reader(file)][1:]

    assert {"best", "worst", "middle", "bn0", "coverage"} < set(first_column("selectors.csv"))
    assert first_column("batches.csv") == ["1", "3"]
    assert first_column("together.csv") == ["2"]


def test_all_mistakes_are_named_at_once(tmp_path):
    overrides = "dataset=video", "dataset.path=frames", "mask=nowhere.png", "object=2"
    message = command("guide", *overrides, cwd=tmp_path, succeeds=False).stderr
    for part in ("add action=segment", "nowhere.png does not exist", "both result=", "frames"):
        assert part in message
