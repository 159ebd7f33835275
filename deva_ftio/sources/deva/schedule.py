"""On which frames DEVA takes in detections (DEVA, section 3.2)."""

from deva_ftio.sources.deva.settings import DevaSettings


def voting_clips(frame_count: int, settings: DevaSettings) -> list[range]:
    """The frames whose detections are used. Each range is merged into the tracks at its start.

    Online, each range is one frame, which needs no vote. A video that is too short for one vote
    is also tracked online, where upstream writes nothing.
    """
    voters, step = settings.num_voting_frames, settings.detection_every
    if settings.temporal_setting == "online" or frame_count < voters:
        voters = 1
    ends = range(voters, frame_count + 1, step)
    # No frame votes twice, even where there are more voters than frames between votes.
    return [range(end - (voters if end == voters else min(voters, step)), end) for end in ends]
