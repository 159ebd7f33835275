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
    selector: SelectorName = "coverage"
    k: Annotated[int, Meta(ge=1, le=64)] = 3  # how many frames to suggest for annotating together
    batch: Batch = 5  # reference sets summed in each comparison
    candidates: Annotated[int, Meta(ge=1, le=2048)] = 128  # the most frames that are looked at
    seed: Natural = 0


class OneShotSettings(Settings, frozen=True):
    tuning: Literal["head", "full"] = "head"  # the last layer alone, or all of them
    size: Annotated[int, Meta(ge=32, le=2160)] = 480  # the height of a 16:9 frame of equal area
    steps: Count = 500  # for "full"
    learning_rate: NonNegative = 1e-5  # for "full"


class TrainingSettings(Settings, frozen=True):
    """BubbleNets' recipe. Its authors' has `components=None` and 3,750 to 8,125 steps."""

    variants: tuple[VariantName, ...] = get_args(VariantName)
    components: Annotated[int, Meta(ge=1, le=2048)] | None = 64  # None keeps all features
    steps: Count = 400
    batch: Count = 1024
    learning_rate: NonNegative = 1e-3
    l1: NonNegative = 2e-6
    seed: Natural = 0


class EvaluationSettings(Settings, frozen=True):
    folds: Annotated[int, Meta(ge=2)] = 4
    seeds: Count = 3
    batches: tuple[Batch, ...] = (1, 3, 5, 10, 20)  # for the ablation
    ks: tuple[Count, ...] = (2, 3, 5)  # numbers of frames annotated together
