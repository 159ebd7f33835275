import subprocess
import sys

import numpy as np
import pytest

from deva_ftio.core.errors import FtioError
from deva_ftio.guidance.api import rank_frames
from deva_ftio.guidance.ranking.sharpness import is_blurred, sharpness
from deva_ftio.guidance.settings import RankingSettings
from deva_ftio.networks.hardware import Hardware
from tests.guidance.clips import gaussian_blur, motion_blur, moving_disc
from tests.support import sample_names, sample_video


def test_the_call_and_the_command_import_without_torch():
    code = (
        "import sys, deva_ftio.guidance.api, deva_ftio.cli.guide; assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.sample
@pytest.mark.parametrize("blur", [gaussian_blur, motion_blur])
def test_blur_is_told_from_sharpness_in_every_video(blur):
    for name in sample_names():
        frames = sample_video(name).frames
        picture = frames[len(frames) // 2]
        values = np.array([sharpness(picture), sharpness(blur(picture))])
        assert is_blurred(values).tolist() == [False, True], name


@pytest.mark.guide
@pytest.mark.sample
@pytest.mark.parametrize(("name", "blur"), [("dog", gaussian_blur), ("soapbox", motion_blur)])
def test_the_default_finds_the_few_sharp_frames(name, blur):
    frames, sharp = sample_video(name).frames, {1, 3, 11}
    pictures = [frames[4 * i] if i in sharp else blur(frames[4 * i]) for i in range(13)]
    guidance = rank_frames(pictures)
    assert set(guidance.ranking[:3]) == set(guidance.together) == sharp


@pytest.mark.guide
def test_a_long_video_is_ranked_whole_from_a_bounded_number_of_frames():
    pictures, _ = moving_disc(2)
    read = []

    class Long:
        def __len__(self):
            return 5000

        def __getitem__(self, index):
            read.append(index)
            return pictures[0] if 3000 <= index < 4000 else gaussian_blur(pictures[1])

    ranking = rank_frames(Long(), RankingSettings(candidates=5)).ranking
    assert len(read) <= 6
    assert sorted(ranking) == list(range(5000))
    assert ranking[0] == 3500
    assert all(3000 <= index <= 4000 for index in ranking[5:1000])


@pytest.mark.guide
def test_frames_together_show_each_look_of_the_object():
    (red, masks), (blue, _) = moving_disc(5), moving_disc(2, seed=1, tint=(0, 0, 140))
    masks = [*masks, masks[0], masks[-1]]
    guidance = rank_frames([*red, *blue], RankingSettings(k=2), masks=masks)
    assert max(guidance.ranking[:2]) < 5
    assert guidance.together[0] < 5 <= guidance.together[1]


@pytest.mark.guide
@pytest.mark.parametrize("candidates", [3, 128])
def test_frames_without_the_object_are_not_suggested(candidates):
    pictures, masks = moving_disc(6)
    masks[:4] = 0
    guidance = rank_frames(pictures, RankingSettings(k=2, candidates=candidates), masks=masks)
    assert set(guidance.ranking[:2]) == set(guidance.together) == {4, 5}


@pytest.mark.guide
@pytest.mark.parametrize("shape", [(1, 1, 1, 3), (3, 2, 900, 3)])
def test_blank_and_odd_videos_give_their_middle(shape):
    guidance = rank_frames(np.zeros(shape, np.uint8))
    assert guidance.best == shape[0] // 2
    assert guidance.together == tuple(range(shape[0]))


@pytest.mark.guide
def test_baselines():
    def ranking(selector, seed=0):
        settings = RankingSettings(selector, k=1, seed=seed)
        return rank_frames(np.zeros((7, 4, 4, 3), np.uint8), settings).ranking

    assert [ranking(name)[:2] for name in ("first", "middle", "last")] == [(0, 1), (3, 2), (6, 5)]
    assert ranking("random") == ranking("random") != ranking("random", seed=1)


@pytest.mark.guide
@pytest.mark.parametrize(
    ("pictures", "masks", "message"),
    [
        ([], None, "no pictures"),
        (np.zeros((2, 8, 8, 3)), None, "float64"),
        (np.zeros((2, 8, 8, 3), np.uint8), np.ones((3, 8, 8), int), "one for each mask"),
        (np.zeros((2, 8, 8, 3), np.uint8), np.zeros((2, 8, 8), int), "all empty"),
    ],
)
def test_bad_input_is_refused(pictures, masks, message):
    with pytest.raises(FtioError, match=message):
        rank_frames(pictures, masks=masks)


@pytest.mark.guide
@pytest.mark.gpu
@pytest.mark.parametrize("selector", ["coverage", "bn0"])
def test_ranking_on_a_gpu(selector):
    pictures, _ = moving_disc(5)
    pictures[[0, 2, 3, 4]] = [gaussian_blur(pictures[index]) for index in (0, 2, 3, 4)]
    guidance = rank_frames(pictures, RankingSettings(selector, k=2), hardware=Hardware("cuda"))
    assert sorted(guidance.ranking) == list(range(5))
    assert 1 in guidance.together
