"""The overrides `consistency.*`."""

from typing import Annotated

from msgspec import Meta

from deva_ftio.core.flow import FlowMethod
from deva_ftio.core.settings import Count, Natural, Proportion, Settings


class ConsistencySettings(Settings, frozen=True):
    """How flickering masks are repaired (FTIO, section 2.1.2): the overrides `consistency.*`.

    The paper gives no constant but the window. Areas are pixels of an 854×480 frame, and scale
    with the frame. The reference of keys explains each threshold.

    Parameters
    ----------
    window : int, optional
        |w| in equation 5: the frames, from 2 to 1,000, over which a change of area is judged.
    flow : {"dis", "ilk"}, optional
        The optical flow of equation 8. "ilk" is the paper's, and far slower.
    refine : bool, optional
        Compare colours (equations 6 and 7), so that an occluded part is not drawn.
    use_all_objects : bool, optional
        Take whole the unlimited proposals that a missing region covers.
    max_propagation : int or None, optional
        How many frames a correction may travel. None is any number.

    Raises
    ------
    FtioError
        If a value is out of range.

    Examples
    --------
    >>> ConsistencySettings(window=7, refine=False).window
    7
    """

    window: Annotated[int, Meta(ge=2, le=1000)] = 5  # frames in the window w of equation 5
    flow: FlowMethod = "dis"  # the optical flow; ilk is the paper's, and far slower
    refine: bool = True  # test for occlusion; false is the paper's No-Refining
    use_all_objects: bool = True  # absorb split-off proposals; false is Not-Use-All-Objects
    max_propagation: Count | None = None  # frames that a correction may travel; null is any number

    min_change: Proportion = 0.2  # least change of area that is flagged, as a share of the larger
    small_object: Natural = 5000  # pixels at 480p, below which a mask is small
    # half the MDH of equation 7, above which a part of a small mask is occluded
    occlusion_distance_small: Proportion = 0.2
    # the limit on half the MDH for a mask that is not small
    occlusion_distance_large: Proportion = 0.15
    min_component: Natural = 50  # pixels at 480p: smaller pieces are dropped, smaller holes filled
    min_gain: Proportion = 0.1  # least correction, as a share of the larger mask
    # of a proposal, that a missing region must cover to take it whole
    absorb_cover: Proportion = 0.5
