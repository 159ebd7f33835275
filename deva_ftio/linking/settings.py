"""The switches and constants of linking, which are the overrides `linking.*`."""

from deva_ftio.settings import Settings, Share


class LinkingSettings(Settings, frozen=True):
    salient_share: Share = 0.1  # of the top saliency, to count as salient
