"""The overrides `consistency.*`. `docs/method.md` says where each value comes from."""

from typing import Annotated

from msgspec import Meta

from deva_ftio.core.flow import FlowMethod
from deva_ftio.core.settings import Count, Natural, Settings, Share


class ConsistencySettings(Settings, frozen=True):
    """Areas are pixels of an 854×480 frame, and scale with the frame."""

    window: Annotated[int, Meta(ge=2, le=1000)] = 5  # |w| of equation 5, in frames
    flow: FlowMethod = "dis"
    refine: bool = True  # false is the paper's No-Refining
    use_all_objects: bool = True  # false is the paper's Not-Use-All-Objects
    max_propagation: Count | None = None  # frames that a correction may travel; None is all

    min_change: Share = 0.2  # of the larger area, for a pair of frames to be flagged
    small_object: Natural = 5000
    occlusion_distance_small: Share = 0.2  # half the MDH of equation 7, above which it is occlusion
    occlusion_distance_large: Share = 0.15
    min_component: Natural = 50  # smaller pieces are dropped, and smaller holes filled
    min_gain: Share = 0.1  # of the larger mask; a smaller correction is not made
    absorb_cover: Share = 0.5  # of a proposal, for it to be taken whole
