"""The floor of a run: decode the input, encode as many palette PNGs, and nothing else.

python scripts/floor.py MASKS [FRAMES]
"""

import sys
import zlib
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from pathlib import Path

import cv2
import numpy as np
from PIL import Image


def recode(masks: list[Path], frames: Path | None) -> None:
    cv2.setNumThreads(1)
    np.empty(31 << 20, np.uint8)  # the same help with malloc that our workers have
    for mask in masks:
        if frames:
            cv2.imread(str(frames / mask.parent.name / f"{mask.stem}.jpg"))
        output = Image.open(mask).getchannel(0)
        output.putpalette(bytes(768))
        Path(mask.parent.name).mkdir(exist_ok=True)
        output.save(Path(mask.parent.name, mask.name), compress_type=zlib.Z_RLE)


if __name__ == "__main__":
    files = sorted(Path(sys.argv[1]).glob("*/*.png"))
    batches = [files[start : start + 16] for start in range(0, len(files), 16)]
    with ProcessPoolExecutor(cv2.getNumberOfCPUs()) as pool:
        list(pool.map(recode, batches, repeat(Path(sys.argv[2]) if sys.argv[2:] else None)))
