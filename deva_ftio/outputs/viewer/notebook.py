"""The viewer in a notebook's cell."""

import html

from deva_ftio.outputs.viewer.assets import Assets
from deva_ftio.outputs.viewer.page import RunView, data_url, render_page
from deva_ftio.outputs.viewer.view import VideoView

_MOST_FRAMES = 100
_LONG_SIDE = 480


def notebook_html(view: VideoView) -> str:
    """The notebook stores all of it, so a long video is shown by evenly spaced frames."""
    assets = Assets(view, _LONG_SIDE, step=-(-len(view.frames) // _MOST_FRAMES))
    embedded = {
        name: data_url("text/javascript" if ".js" in name else "image/jpeg", assets.read(name))
        for name in assets.names
    }
    scores = {method: one.headline() for method, one in view.scores.items() if one.objects}
    run = RunView(view.method, {"method": view.method}, {view.name: None}, scores)
    page = render_page(run, "viewer/report", {"embedded": embedded})
    return (
        f'<iframe srcdoc="{html.escape(page)}" title="Tracks" sandbox="allow-scripts" '
        'style="width: 100%; height: 680px; border: 0"></iframe>'
    )
