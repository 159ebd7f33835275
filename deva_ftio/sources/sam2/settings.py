"""The overrides of `source=sam2`."""

from deva_ftio.networks.sam2.settings import TrackerSettings


class Sam2Settings(TrackerSettings, frozen=True, tag_field="name", tag="sam2"):
    """The tracker's settings. Those of the detector are under `detector`."""
