"""One picture that shows the frames worth annotating."""

from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

from deva_ftio.guidance.api import Guidance
from deva_ftio.io.frames import Frames

_COLUMNS = 3
_BEST_SHOWN = 6
_SIDE = 420  # of the square that a frame must fit in
_GAP = 12
_LINE = 28
_PAPER, _INK = "#16181d", "#f2f2f2"


def contact_sheet(frames: Frames, guidance: Guidance) -> Image.Image:
    """The best frames in order, then those to annotate together, under their input's numbers."""
    captioned = [(index, f"#{i}") for i, index in enumerate(guidance.ranking[:_BEST_SHOWN], 1)]
    rows = _rows(captioned)
    if (k := len(guidance.together)) > 1:
        rows += _rows(
            [(one, f"together, {i} of {k}") for i, one in enumerate(guidance.together, 1)]
        )
    height, width = (max(1, side * _SIDE // max(frames.shape)) for side in frames.shape)
    across, down = max(width, _SIDE * 2 // 3) + _GAP, height + _LINE + _GAP
    sheet = Image.new("RGB", (_GAP + across * max(map(len, rows)), _GAP + down * len(rows)), _PAPER)
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(18)
    for row, cells in enumerate(rows):
        for column, (index, caption) in enumerate(cells):
            left, top = _GAP + column * across, _GAP + row * down
            pen.text((left, top), f"{caption}: frame {frames.input_indices[index]}", _INK, font)
            sheet.paste(Image.fromarray(frames[index]).resize((width, height)), (left, top + _LINE))
    return sheet


def _rows(cells: Sequence[tuple[int, str]]) -> list[Sequence[tuple[int, str]]]:
    return [cells[first : first + _COLUMNS] for first in range(0, len(cells), _COLUMNS)]
