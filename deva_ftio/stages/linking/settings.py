"""The overrides `linking.*`."""

from deva_ftio.core.settings import Count, NonNegative, Proportion, Settings


class LinkingSettings(Settings, frozen=True):
    """How `ftio_plus` joins and ranks tracks: the overrides `linking.*`.

    Speeds are pixels a frame against the camera, in a picture of the area of 854×480. A "slip" is
    a limit on the relative velocity of two tracks, |v₁ − v₂| / |v₁ + v₂|, which is 0 if they move
    as one and 1 if only one moves. An "outline" is a limit on perimeter² / area, as a multiple of
    a square's. The reference of keys explains each threshold.

    Parameters
    ----------
    carve, riders : bool, optional
        Join a track that splits off another; but keep a rider apart.
    attach, assemble, stack : bool, optional
        Join tracks that touch and move together: small parts, compact parts, and halves.
    seal, backfill, resume : bool, optional
        Close seams, fill in frames where an object was missed, and join across them.
    rank_by_motion : bool, optional
        Count motion in the saliency.
    salient_share : float, optional
        The share of a shot's highest saliency that makes an object salient.

    Raises
    ------
    FtioError
        If a value is out of range.

    Examples
    --------
    >>> LinkingSettings(attach=False, salient_share=0.05).attach
    False
    """

    carve: bool = True  # join a new track to the one that it split from
    riders: bool = True  # keep a rider that splits off apart, in the earlier frames too
    attach: bool = True  # join a small part to the neighbour that it moves with
    assemble: bool = True  # join a compact part of any size to the neighbour that it is fixed to
    stack: bool = True  # join halves that move together, one above the other
    seal: bool = True  # close gaps of up to 4 pixels between joined tracks
    backfill: bool = True  # carry a mask back into the frames where it was missed
    resume: bool = True  # join a track to the one whose last mask it meets when carried back
    rank_by_motion: bool = True  # count motion in the saliency

    min_speed: NonNegative = 0.5  # pixels a frame at 480p; anything slower stands still
    sure_motion: Proportion = 0.33  # a track moves if this share of its pixels clearly does
    # a track also moves if its moving share is this much of its pair's
    like_motion: Proportion = 0.65
    rigid_slip: NonNegative = 0.2  # most relative velocity for assemble, riders and near scenery
    limb_slip: NonNegative = 0.35  # most relative velocity for attach and stack
    carve_slip: NonNegative = 0.75  # most relative velocity for carve
    scenery_border: Proportion = 0.3  # scenery has more of its perimeter on the picture's edge

    min_origin: Proportion = 0.55  # of a first mask, that must come from one track for carve
    min_touching: Proportion = 0.6  # of a part's frames, in which it must touch the whole
    min_contact: Proportion = 0.1  # of a part's perimeter, that must lie along the whole
    stack_contact: Proportion = 0.07  # of a half's perimeter, that must lie along the other half
    long_seam: Proportion = 0.18  # of a perimeter: riders touch along more, clothes along less
    small_part: Proportion = 0.15  # of the whole's area, up to which a part is small
    plain_outline: NonNegative = 2.6  # most perimeter² / area of a compact part; a square has 1
    rider_loose: Proportion = 0.05  # of a mount, that may come loose when its rider is taken off
    stack_size: Proportion = 0.4  # of the larger half's area, that the smaller must have
    stack_lean: NonNegative = 0.6  # most distance across between halves, over their distance up
    stack_outline: NonNegative = 12  # most perimeter² / area of a half; a bicycle has about 25

    mended_objects: Count = 20  # how many of the most salient objects have their masks repaired
    backfill_reach: Count = 24  # most frames that a mask is carried back
    # of a mask, that must look the same and be free in the frame before
    min_visible: Proportion = 0.3
    resume_overlap: Proportion = 0.25  # least IoU of a mask carried back with another track's last

    still_speed: NonNegative = 0.1  # added to every speed in the saliency
    centre_bias: NonNegative = 8  # saliency falls as exp(−centre_bias × distance²)
    # of a shot's highest saliency, for selection.max_objects=salient
    salient_share: Proportion = 0.12
