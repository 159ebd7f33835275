"""The web server: on loopback, and for nobody but the page that has its token."""

import secrets
import socket
from contextlib import AbstractContextManager

import msgspec
import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from deva_ftio.core.errors import FtioError, describe
from deva_ftio.outputs.viewer.assets import script
from deva_ftio.review.actions import AnyAction
from deva_ftio.review.page import review_page
from deva_ftio.review.session import Review

_LOOPBACK = "127.0.0.1"
_HOSTS = (_LOOPBACK, "localhost", "[::1]")  # with any port, which a tunnel may change
_LARGEST_REQUEST = 8_000_000  # bytes
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class Server(AbstractContextManager["Server"]):
    """Listens from when it is made, and answers from `run` until Ctrl-C or `stop`."""

    def __init__(self, review: Review, port: int) -> None:
        try:
            self._socket = socket.create_server((_LOOPBACK, port))
        except OSError as error:
            raise FtioError(
                f"Port {port} cannot be used ({error.strerror}); give another, or leave port= out."
            ) from None
        token = secrets.token_urlsafe(24)
        self.address = f"http://{_LOOPBACK}:{self._socket.getsockname()[1]}/{token}/"
        app = _application(review, token)
        config = uvicorn.Config(app, log_level="warning", lifespan="off", ws="none")
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True

    def __exit__(self, *_: object) -> None:
        self._socket.close()


class _Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope["path"], Headers(scope=scope))
        app = PlainTextResponse(refusal, 403, _HEADERS) if refusal else self._app
        await app(scope, receive, send)

    def _refusal(self, path: str, headers: Headers) -> str | None:
        host = headers.get("host", "")
        name, _, port = host.rpartition(":")
        # Another name for this address would make its site the page's own origin.
        if (name if port.isdecimal() else host) not in _HOSTS:
            return f"Use {_LOOPBACK} or localhost in the address."
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return "Other sites may not use this server."
        token = path.removeprefix("/").partition("/")[0]
        if not secrets.compare_digest(token.encode(), self._token.encode()):
            return "Open the whole address that deva-ftio-review printed when it last started."
        if (
            "transfer-encoding" in headers
            or int(headers.get("content-length", 0)) > _LARGEST_REQUEST
        ):
            return f"A request must state its length, of at most {_LARGEST_REQUEST:,} bytes."
        return None


def _application(review: Review, token: str) -> Starlette:
    def page(_: Request) -> Response:
        return HTMLResponse(review_page(review), headers=_HEADERS)

    def asset(request: Request) -> Response:
        """Made from memory and the video's frames: no part of the address is used as a path."""
        video, name = request.path_params["video"], request.path_params["name"]
        kind = "image/jpeg" if name.endswith(".jpg") else "text/javascript"
        try:
            if (
                video not in review.videos
                or name not in (assets := review.video(video).assets).names
            ):
                return PlainTextResponse("Not found.", 404, _HEADERS)
            return Response(assets.read(name), headers=_HEADERS, media_type=kind)
        except (FtioError, OSError, MemoryError) as error:
            return Response(script({"problem": describe(error)}), 200, _HEADERS, "text/javascript")

    async def act(request: Request) -> Response:
        try:
            action = msgspec.json.decode(await request.body(), type=AnyAction)
            answer, code = await run_in_threadpool(action.perform, review), 200
        except (FtioError, OSError, MemoryError, msgspec.DecodeError) as error:
            answer, code = {"problem": describe(error)}, 400
        return Response(msgspec.json.encode(answer), code, _HEADERS, "application/json")

    routes = [
        Route(f"/{token}/", page),
        Route(f"/{token}/report/{{video}}/{{name}}", asset),
        Route(f"/{token}/action", act, methods=["POST"]),
    ]
    return Starlette(routes=routes, middleware=[Middleware(_Guard, token=token)])
