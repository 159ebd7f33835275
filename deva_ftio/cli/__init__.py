"""The commands: the only code that knows Hydra, printing and exit codes."""

import atexit
import gc
import sys
from types import TracebackType

INTERRUPTED = "Interrupted. The same command takes up the work again."

# Imports make millions of objects that stay. Searching them for cycles, again and again and once
# more at the exit, would take a third of a short run's time.
gc.set_threshold(50_000)
atexit.register(gc.freeze)

_usual_hook = sys.excepthook


def _without_trace_for_ctrl_c(
    kind: type[BaseException], error: BaseException, trace: TracebackType | None
) -> None:
    """For a Ctrl-C during the imports, before `plain_errors` can take it."""
    if issubclass(kind, KeyboardInterrupt):
        print(INTERRUPTED, file=sys.stderr)
    else:
        _usual_hook(kind, error, trace)


sys.excepthook = _without_trace_for_ctrl_c

try:
    import cv2  # noqa: F401
except ImportError as error:
    # DEVA asks for the desktop build, which overwrites ours and needs libGL.
    raise SystemExit(
        f"error: OpenCV does not load ({error}); run pip uninstall -y opencv-python && "
        "pip install --force-reinstall --no-deps opencv-python-headless"
    ) from None
