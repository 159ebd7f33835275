"""Draw the README's picture: the demo under DEVA's cut, selection and FTIO."""

import sys

from matplotlib.figure import Figure

from deva_ftio.io.datasets.demo import demo_proposals, demo_video
from deva_ftio.outputs.painting import paint
from deva_ftio.scoring.matching import score_video
from deva_ftio.stages.methods import Clip, Method, MethodSettings, apply_method

TITLES: dict[Method, str] = {"deva_cut": "DEVA's cut", "os": "Selection", "ftio": "FTIO"}
FRAMES = {10: "the roof splits off", 21: "the ball is lost"}


def main(path: str) -> None:
    video = demo_video()
    truth = video.read_truth()
    assert truth is not None
    figure = Figure((10, 4.1), layout="constrained")
    grid = figure.subplots(len(FRAMES), len(TITLES), subplot_kw={"xticks": [], "yticks": []})
    for column, (method, title) in zip(grid.T, TITLES.items(), strict=True):
        tracks = apply_method(Clip(demo_proposals(), video.frames), MethodSettings(method)).tracks
        scores = score_video(tracks, truth)
        # The scenery is kept too, but only the masks that are scored are shown.
        matched = tracks.keep([(one.proposal or 0) * (one.j.mean > 1) for one in scores.objects])
        column[0].set_title(f"{title}: J&F {scores.j_and_f:.1f}")
        for axes, index in zip(column, FRAMES, strict=True):
            grey = video.frames[index].mean(axis=2, keepdims=True).repeat(3, axis=2)
            axes.imshow(paint(grey.astype("uint8"), matched.maps[index]))
    for axes, caption in zip(grid[:, 0], FRAMES.values(), strict=True):
        axes.set_ylabel(caption)
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    main(sys.argv[1])
