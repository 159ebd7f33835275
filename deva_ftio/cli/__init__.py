"""The commands: the only code that knows Hydra, printing and exit codes."""

try:
    import cv2  # noqa: F401
except ImportError as error:
    # DEVA asks for the desktop build, which overwrites ours and needs libGL.
    raise SystemExit(
        f"error: OpenCV does not load ({error}); run pip uninstall -y opencv-python && "
        "pip install --force-reinstall --no-deps opencv-python-headless"
    ) from None
