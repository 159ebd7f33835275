"""The viewer's page: its markup, styles and modules in one file, with what it says of the run."""

import html
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from string import Template

import msgspec

from deva_ftio.outputs.painting import COLOURS
from deva_ftio.outputs.viewer.description import Json

_STATIC = Path(__file__).with_name("static")


@dataclass(frozen=True)
class RunView:
    """What the viewer shows of a run as a whole."""

    method: str
    facts: Mapping[str, str]
    videos: Mapping[str, float | None]  # each with its J&F
    scores: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # by method
    failures: Mapping[str, str] = field(default_factory=dict)

    def as_json(self) -> Json:
        def lowest_first(video: str) -> tuple[bool, float]:
            return self.videos[video] is None, self.videos[video] or 0

        return {
            "method": self.method,
            "facts": self.facts,
            "scores": self.scores,
            "videos": [
                {"name": name, "score": self.videos[name]}
                for name in sorted(self.videos, key=lowest_first)
            ],
            "failures": list(self.failures.items()),
        }


def render_page(run: RunView, main: str, data: Json, more_static: Sequence[Path] = ()) -> str:
    """The page that starts the module `main`. `data` is added to what `static/state.js` reads.

    The modules of the folder `<package>/static` are imported as `<package>/<name>`.
    """
    folders = (_STATIC, *more_static)
    # A page opened from disk may not import files, but it may import data URLs.
    modules = {
        f"{folder.parent.name}/{file.stem}": data_url("text/javascript", file.read_bytes())
        for folder in folders
        for file in sorted(folder.glob("*.js"))
    }
    styles = [file.read_text("utf-8") for one in folders for file in sorted(one.glob("*.css"))]
    data = {"palette": COLOURS[1:].tolist(), "embedded": {}, **run.as_json(), **data}
    head = [
        f"<style>{''.join(styles)}</style>",
        f'<script id="run" type="application/json">{_inert_json(data)}</script>',
        f'<script type="importmap">{_inert_json({"imports": modules})}</script>',
        f'<script type="module">import "{main}";</script>',
    ]
    subject = next(iter(run.videos)) if len(run.videos) == 1 else f"{len(run.videos)} videos"
    page = Template((_STATIC / "page.html").read_text("utf-8"))
    return page.substitute(title=html.escape(f"{subject} · deva_ftio"), head="\n".join(head))


def data_url(media_type: str, data: bytes) -> str:
    return f"data:{media_type};charset=utf-8;base64,{b64encode(data).decode()}"


def _inert_json(value: object) -> str:
    """JSON that cannot end the script element that holds it."""
    return msgspec.json.encode(value).decode().replace("<", "\\u003c")
