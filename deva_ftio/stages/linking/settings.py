"""The overrides `linking.*`. `docs/linking.md` says what each rule does and what it gains."""

from deva_ftio.core.settings import Count, NonNegative, Settings, Share


class LinkingSettings(Settings, frozen=True):
    """Speeds are pixels a frame against the camera, in a picture of the area of 854×480.

    The slip of two tracks is |v₁ − v₂| / |v₁ + v₂|: 0 if they move as one, 1 if only one moves.
    A pixel confirms its flow if that explains the next frame clearly better than the camera does.
    """

    carve: bool = True
    riders: bool = True
    attach: bool = True
    assemble: bool = True
    stack: bool = True
    seal: bool = True
    backfill: bool = True
    resume: bool = True
    rank_by_motion: bool = True

    min_speed: NonNegative = 0.5  # anything slower stands still
    sure_motion: Share = 0.33  # of a track's pixels: if so many confirm their flow, it moves
    like_motion: Share = 0.65  # it does too if its share is this much of its partner's
    rigid_slip: NonNegative = 0.2  # for `assemble`, `riders` and carving from scenery
    limb_slip: NonNegative = 0.35  # for `attach` and `stack`
    carve_slip: NonNegative = 0.75
    scenery_border: Share = 0.3  # of an outline on the picture's edge, above which it is scenery

    min_origin: Share = 0.55  # of a first mask, that must come from one object
    min_touching: Share = 0.6  # of a part's frames, in which it must touch the whole
    min_contact: Share = 0.1  # of a part's outline, that must lie along the whole
    stack_contact: Share = 0.07  # the same for halves, since a waist is narrow
    long_seam: Share = 0.18  # of an outline: riders lie along a longer one, clothes a shorter
    small_part: Share = 0.15  # of the whole's area
    plain_outline: NonNegative = 2.6  # outline² / area, as a multiple of a square's
    rider_loose: Share = 0.05  # of a mount, that may come loose when its rider is taken off
    stack_size: Share = 0.4  # of the larger half's area, that the smaller must have
    stack_lean: NonNegative = 0.6  # the halves' distance across over their distance up
    stack_outline: NonNegative = 12  # as `plain_outline`; a bicycle has about 25

    mended_objects: Count = 20  # how many of the most salient have their masks changed
    backfill_reach: Count = 24  # frames
    min_visible: Share = 0.3  # of a mask, that must look the same and be free in the frame before
    resume_overlap: Share = 0.25  # IoU of a mask carried back with the last mask of another track

    still_speed: NonNegative = 0.1  # added to every speed in the ranking
    centre_bias: NonNegative = 8  # saliency falls as exp(−centre_bias × distance²)
    salient_share: Share = 0.12  # of the highest saliency, for `selection.max_objects=salient`
