"""What moves against the camera."""

import cv2
import numpy as np

from deva_ftio.core.flow import Flow, Grey, camera_flow, cell_centres, optical_flow
from deva_ftio.networks.detector.detections import Floats

_LEAST_SPEED = 0.5  # pixels a frame, below which flow is noise
_TIMES_USUAL = 3  # parallax and blur raise the speed of the whole picture
_CLEARLY_BETTER = 2  # grey levels
_REGION_SHARES = (0.002, 0.5)  # of the picture
_REGIONS = 3


def own_speeds(picture: Grey, neighbour: Grey) -> Floats:
    """Each pixel's speed once the camera's motion is taken away.

    It is 0 wherever the camera alone explains the next frame as well as the flow does, since flow
    is a guess in the sky and on other plain ground.
    """
    flow = optical_flow(picture, neighbour, finest_level=1)
    pixels = cell_centres(picture.shape, picture.shape)
    camera = camera_flow(flow)
    own_error, camera_error = (_error(picture, neighbour, pixels + one) for one in (flow, camera))
    speeds = np.linalg.norm(flow - camera, axis=2)
    return np.where(camera_error - own_error > _CLEARLY_BETTER, speeds, np.float32(0))


def moving_boxes(speeds: Floats) -> Floats:
    """The boxes of the few regions that move the most."""
    least = max(_LEAST_SPEED, _TIMES_USUAL * float(np.median(speeds)), speeds.max() / 5)
    is_moving = (speeds > least).view(np.uint8)
    closed = cv2.morphologyEx(is_moving, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))
    count, regions, stats, _ = cv2.connectedComponentsWithStats(closed)
    motion = np.bincount(regions.ravel(), speeds.ravel(), count)
    shares = stats[:, cv2.CC_STAT_AREA] / speeds.size
    fits = (shares >= _REGION_SHARES[0]) & (shares <= _REGION_SHARES[1])
    best = [region for region in np.argsort(-motion) if region and fits[region]][:_REGIONS]
    boxes = stats[best, :4].astype(np.float32)
    return np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])


def _error(picture: Grey, neighbour: Grey, destinations: Flow) -> Floats:
    warped = cv2.remap(neighbour, destinations, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    return np.asarray(cv2.blur(cv2.absdiff(picture, warped).astype(np.float32), (9, 9)), np.float32)
