"""The command that a page shows gives the settings of its run."""

import shlex

import pytest

from deva_ftio.pipeline.command import command_of
from tests.viewer.pages import settings_of


@pytest.mark.parametrize(
    "overrides",
    [
        ["compare=[]", "selection.alpha=0.5", "cache=null"],
        ["dataset=video", "dataset.path=a b/it's $HOME, é\\.mp4", "method=ftio", "overlay=false"],
        ["dataset=video", "source=masks", "source.path=null.d", "selection.keep=['a,b/p1',p2]"],
        ["dataset=davis17_val", "experiment=fast", "dataset.videos=['007',true]", "out=o"],
    ],
)
def test_it_gives_the_same_settings_from_any_folder(overrides, tmp_path, monkeypatch):
    settings = settings_of(*overrides)
    monkeypatch.chdir(tmp_path)
    assert settings_of(*shlex.split(command_of(settings))[1:]) == settings


def test_it_leaves_out_the_defaults():
    settings = settings_of("dataset=video", "dataset.path=/clip.mp4", "dataset.stride=2")
    assert set(command_of(settings).split()) == {
        "deva-ftio",
        "dataset=video",
        "dataset.path=/clip.mp4",
        "dataset.stride=2",
        "source=sam2",
    }
