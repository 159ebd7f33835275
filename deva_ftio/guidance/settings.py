"""The settings of ranking, one-shot segmentation, training and evaluation."""

from typing import Annotated, Literal, get_args

from msgspec import Meta

from deva_ftio.core.settings import Count, Natural, NonNegative, Settings

VariantName = Literal["bn0", "nifi", "nrf", "lsp", "lf"]
CueName = Literal["coverage", "blend", "typical", "sharpest"]
BaselineName = Literal["first", "middle", "last", "random"]
SelectorName = Literal[CueName, VariantName, BaselineName]

Batch = Annotated[int, Meta(ge=1, le=1000)]


class RankingSettings(Settings, frozen=True):
    """How `rank_frames` ranks a video's frames. These are the overrides `ranking.*`.

    Parameters
    ----------
    selector : str, optional
        What makes a frame good to annotate:

        - "coverage": its foreground best matches that of all frames, grid cell by grid cell.
        - "typical": it is the most similar to the video's mean.
        - "sharpest": it is the least blurred.
        - "blend": a ridge regression on those three and on the foreground's size and visibility
          and the frame's nearness to the middle.
        - "bn0": BubbleNets ranks it first. "nifi", "nrf", "lsp" and "lf" are its paper's
          variants: without frame indices, without reference frames, predicting one frame's
          label, and biased to the middle.
        - "first", "middle", "last", "random": baselines.
    k : int, optional
        How many frames to suggest for annotating together, from 1 to 64.
    batch : int, optional
        How many random sets of reference frames BubbleNets sums over in each comparison, from 1
        to 1000.
    candidates : int, optional
        The most frames that are examined, from 1 to 2048. They are evenly spread, and bound the
        time and memory that a long video takes.
    seed : int, optional
        Seeds BubbleNets' reference frames and the selector "random".

    Raises
    ------
    FtioError
        If a value is of the wrong type or out of range.

    See Also
    --------
    rank_frames : Takes these settings, and cites the paper.

    Examples
    --------
    >>> from deva_ftio import RankingSettings
    >>> RankingSettings(selector="bn0", k=2)
    RankingSettings(selector='bn0', k=2, batch=5, candidates=128, seed=0)
    """

    selector: SelectorName = "coverage"  # how frames are ranked
    k: Annotated[int, Meta(ge=1, le=64)] = 3  # how many frames to suggest for annotating together
    batch: Batch = 5  # sets of reference frames that BubbleNets sums in each comparison
    candidates: Annotated[int, Meta(ge=1, le=2048)] = 128  # the most frames that are examined
    seed: Natural = 0  # of BubbleNets' reference frames, and of selector=random


class OneShotSettings(Settings, frozen=True):
    tuning: Literal["head", "full"] = "head"  # fine-tune the last layer, or on a GPU all layers
    # frames are scaled to the area of a 16:9 frame of this height
    size: Annotated[int, Meta(ge=32, le=2160)] = 480
    steps: Count = 500  # of tuning=full
    learning_rate: NonNegative = 1e-5  # of tuning=full


class TrainingSettings(Settings, frozen=True):
    """BubbleNets' recipe. Its authors' has `components=None` and 3,750 to 8,125 steps."""

    variants: tuple[VariantName, ...] = get_args(VariantName)  # the BubbleNets to train
    # principal components of the features that BubbleNets sees; null is all 2,048 features
    components: Annotated[int, Meta(ge=1, le=2048)] | None = 64
    steps: Count = 400  # of Adam
    batch: Count = 1024  # comparisons in a step
    learning_rate: NonNegative = 1e-3  # of Adam
    l1: NonNegative = 2e-6  # the weight of the L1 penalty
    seed: Natural = 0  # of the initial weights and the examples


class EvaluationSettings(Settings, frozen=True):
    folds: Annotated[int, Meta(ge=2)] = 4  # of the cross-validation that labels and evaluates
    seeds: Count = 3  # how many times the selectors are trained
    batches: tuple[Batch, ...] = (1, 3, 5, 10, 20)  # the values of ranking.batch in batches.csv
    ks: tuple[Count, ...] = (2, 3, 5)  # the values of ranking.k in together.csv
