"""What users type: every combination composes, and every mistake is one line."""

import subprocess
import sys
from itertools import cycle
from pathlib import Path
from typing import get_args

import pytest
from hydra import compose, initialize_config_dir
from hypothesis import given
from hypothesis import strategies as st

from deva_ftio import FtioError, __version__
from deva_ftio.cli.arguments import parse
from deva_ftio.cli.config import options_of, register, to_settings
from deva_ftio.io.files import config_folder
from deva_ftio.pipeline import segmented_video
from deva_ftio.pipeline.settings import RunSettings
from deva_ftio.stages.methods import Method
from tests.support import command


def settings_for(*argv):
    register(RunSettings)
    with initialize_config_dir(str(config_folder()), version_base="1.3"):
        return to_settings(compose("config", parse(list(argv), RunSettings).overrides), RunSettings)


@pytest.mark.parametrize("dataset", options_of("dataset"))
def test_every_dataset_source_and_method(dataset):
    for source, method in zip(cycle(options_of("source")), get_args(Method)):
        settings = settings_for(f"method={method}", f"source={source}", f"dataset={dataset}")
        assert (settings.dataset.tag, settings.source.tag, settings.method) == (
            dataset,
            source,
            method,
        )


def test_the_dataset_chooses_the_defaults():
    chosen = {name: settings_for(f"dataset={name}") for name in options_of("dataset")}
    assert {name: (s.source.tag, s.method, s.precision) for name, s in chosen.items()} == {
        "demo": ("demo", "ftio", "full"),
        "davis17_val": ("deva", "ftio", "full"),
        "davis17_train": ("deva", "ftio", "full"),
        "davis19_testdev": ("deva", "ftio", "full"),
        "video": ("sam2", "ftio_plus", "mixed"),
    } | dict.fromkeys(("youtube_vos", "mose", "lvos", "sav"), ("sam2", "ftio_plus", "mixed"))


def test_no_two_experiments_are_the_same_but_the_papers_twins():
    names = [name for name in options_of("experiment") if name != "alpha_5"]
    assert len(
        {settings_for("dataset=davis17_val", f"experiment={name}") for name in names}
    ) == len(names)


@given(st.text("aä ()[]{},='\"\\#:*?&;~$1_-", min_size=1).filter(lambda text: "${" not in text))
def test_any_path_arrives_as_typed(name):
    assert settings_for("dataset=video", f"dataset.path=/{name}").dataset.path == Path("/" + name)


@pytest.mark.parametrize("name", ["clip.mp4", "frames/", "take=2 (final).mov", "~/a.mp4", "1e3"])
def test_a_bare_path_is_a_video(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "take=2 (final).mov").touch()
    assert settings_for(name, "method=os") == settings_for(
        "dataset=video", f"dataset.path={name}", "method=os"
    )
    with pytest.raises(FtioError, match="both name the input"):
        settings_for(name, "dataset=davis17_val")


@pytest.mark.parametrize(
    "overrides",
    [{}, {"source": "masks"}, {"experiment": "fast"}, {"selection.alpha": 2, "dataset.stride": 3}],
)
def test_python_has_the_defaults_of_the_command(overrides):
    words = (f"{key}={value}" for key, value in overrides.items())
    assert segmented_video.settings_for("a.mp4", overrides) == settings_for("a.mp4", *words)


def test_the_version_is_ours(tmp_path):
    assert command("run", "--version", cwd=tmp_path).stdout == f"deva_ftio {__version__}\n"


def test_home_and_names_that_look_like_numbers():
    settings = settings_for(
        "dataset=video", "dataset.path=~/a.mp4", "dataset.videos=[2024_01, a (1),007]", "out=1e3"
    )
    assert settings.dataset.path == Path.home() / "a.mp4"
    assert settings.dataset.videos == ("2024_01", "a (1)", "007")
    assert settings.out == Path.cwd() / "1e3"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("selection.alpah=3", "did you mean selection.alpha?"),
        ("+selection.alpah=3", "selection.alpah is not a setting"),
        ("selection.alpha=-1", "selection.alpha=-1: expected float >= 0"),
        ("selection.alpha=nan", "selection.alpha"),
        ("selection.max_objects=0", "selection.max_objects=0"),
        ("selection.alpha=1,3", "add -m"),
        ("consistency.flow=raft", "consistency.flow=raft: expected one of dis, ilk"),
        ("method=best", "expected one of deva_cut"),
        ("workers=two", "workers=two"),
        ("device=gpu", "device=gpu"),
        ("dataset=davis", "expected one of davis17_train"),
        ("source.path=masks", "add source=masks"),
        ("source=masks", "needs source.path"),
        pytest.param("clip.mp4", "clip.mp4 does not exist", marks=pytest.mark.sam2),
    ],
)
def test_a_mistake_is_one_line(tmp_path, arguments, message):
    (line,) = command("run", arguments, cwd=tmp_path, succeeds=False).stderr.splitlines()
    assert message in line


@pytest.mark.parametrize("name", ["run", "score", "table", "guide"])
def test_help_lists_the_keys_and_leaves_nothing(tmp_path, name):
    assert "out: null" in command(name, "--help", cwd=tmp_path).stdout
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("deva_ftio", "numpy hydra"),
        ("deva_ftio.api", "hydra scipy torch"),
        ("deva_ftio.cli.run", "scipy torch av"),
    ],
)
def test_imports_stay_light(module, unwanted):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not set(unwanted.split()) & set(loaded)
