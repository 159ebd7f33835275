"""Which objects matter."""

from collections.abc import Sequence

from deva_ftio.linking.settings import LinkingSettings


def salient(saliency: Sequence[float], settings: LinkingSettings = LinkingSettings()) -> list[int]:
    """The labels of the few objects that matter, best first."""
    least = settings.salient_share * max(saliency)
    labels = [label for label, value in enumerate(saliency) if value > 0 and value >= least]
    return sorted(labels, key=lambda label: -saliency[label])
