"""The ids of DEVA's objects. They matter only to `deva_cut`, which breaks ties by them."""

import numpy as np

_SHORT = range(1, 256)
_LONG = range(256, 256**3)
_UPSTREAM_SEED = 42


class ObjectIds:
    """Gives one video the ids that upstream's script gives when it is run on that video alone.

    Upstream draws from NumPy's global generator, and fails when short ids run out. Here each video
    has a generator of its own, and goes on with long ids.
    """

    def __init__(self) -> None:
        self._taken: set[int] = set()
        self._generator = np.random.RandomState(_UPSTREAM_SEED)

    def take(self, wanted: int, *, is_long: bool) -> int:
        """`wanted` if it is free and in range, and else a random id that is."""
        allowed = _LONG if is_long or len(self._taken) >= len(_SHORT) else _SHORT
        while wanted in self._taken or wanted not in allowed:
            wanted = int(self._generator.randint(allowed.start, allowed.stop))
        self._taken.add(wanted)
        return wanted
