import sys

import pytest

from tests.support import CHECKOUT

# For `upstream_deva`. The name `scripts` is taken by a package in DEVA's checkout.
sys.path.append(str(CHECKOUT / "scripts"))


@pytest.fixture
def stand_in(tmp_path):
    """Puts the stand-in network under DEVA, and gives the options that go with it."""
    import torch
    from upstream_deva import STAND_IN_VALUE_DIM, stand_in_network

    torch.save({}, tmp_path / "stand-in.pth")
    with stand_in_network():
        yield {"weights": tmp_path / "stand-in.pth", "value_dim": STAND_IN_VALUE_DIM}
