"""Builds the app around a workspace."""

import logging
import mimetypes

from dash import Dash
from flask import Flask
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import ClientDisconnected, HTTPException
from werkzeug.middleware.dispatcher import DispatcherMiddleware
from werkzeug.middleware.proxy_fix import ProxyFix

from gw_app.common.errors import InputError
from gw_app.common.resources import bundled
from gw_app.lab.jobs import Pending
from gw_app.lab.workspace import Workspace
from gw_app.state.source import Source
from gw_app.web.server import account, guard
from gw_app.web.server.login import require_login, require_token
from gw_app.web.shell import exports, flow, log_strip
from gw_app.web.shell import page as shell

LARGEST_REQUEST = 2**24  # bytes, uploads aside
# Windows takes these from its registry, where scripts are often listed as plain text, which browsers refuse to run.
TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
PAGE = """<!DOCTYPE html>
<html lang="en">
<head>{%metas%}<title>{%title%}</title><link rel="icon" href="assets/icon.svg">{%css%}{scripts}</head>
<body>{%app_entry%}<div>{%config%}{%scripts%}{%renderer%}</div></body>
</html>"""


def _scripts() -> str:
    """Dash would load each module a second time. Naming them all spares the browser a round trip per level."""
    modules = sorted(path.name for path in (bundled("assets") / "js").glob("*.js"))
    ahead = "".join(f'<link rel="modulepreload" href="assets/js/{name}">' for name in modules)
    return ahead + '<script type="module" src="assets/js/main.js"></script>'


def create_app(workspace: Workspace, start: Source, login: bool) -> Dash:
    """`start` is what a new tab opens on."""
    for ending, kind in TYPES.items():
        mimetypes.add_type(kind, ending)
    server, settings = Flask(__name__, static_folder=None), workspace.settings
    server.config["MAX_CONTENT_LENGTH"] = LARGEST_REQUEST
    app = Dash(
        __name__,
        server=server,  # type: ignore[arg-type]
        assets_folder=str(bundled("assets")),
        requests_pathname_prefix=f"{settings.prefix}/",
        routes_pathname_prefix="/",
        title="Gaussian Windows",
        update_title=None,
        index_string=PAGE.replace("{scripts}", _scripts()),
        assets_path_ignore=["^js$"],
        suppress_callback_exceptions=True,
        add_log_handler=False,
        enable_mcp=False,
    )
    app.layout = shell.layout(start, login)
    for part in (flow, log_strip, exports):
        part.register(server, workspace)

    @server.get("/health")
    def health() -> str:
        return "OK"

    @server.errorhandler(Exception)
    def report(error: Exception) -> ResponseReturnValue:
        if isinstance(error, Pending):
            return {"job": error.job.id, "share": error.job.share, "doing": error.job.doing}, 202
        status, code, message = explain(error)
        return {"error": message, "code": code}, status

    if login:
        require_login(server, workspace.accounts, settings)
        account.register(server, workspace.accounts)
    else:
        require_token(server, workspace.accounts, settings)
    guard.protect(server, login, list(app.csp_hashes()))
    server.wsgi_app = guard.whole_bodies(server.wsgi_app)  # type: ignore[method-assign, assignment]
    if settings.prefix:  # the health check answers with or without it
        server.wsgi_app = DispatcherMiddleware(server.wsgi_app, {settings.prefix: server.wsgi_app})  # type: ignore[method-assign]
    if settings.behind_proxy:
        server.wsgi_app = ProxyFix(server.wsgi_app)  # type: ignore[method-assign]
    return app


def explain(error: Exception) -> tuple[int, str, str]:
    """The status, a code for scripts to branch on, and the words. Only what the user can put right is a 400."""
    if isinstance(error, InputError):
        return 400, error.code, str(error)
    if isinstance(error, ClientDisconnected):
        return 400, "request", "The request broke off before its end. Nothing was stored."
    if isinstance(error, HTTPException):
        return error.code or 500, "request", str(error.description)
    logging.getLogger("gw").error("Unexpected error", exc_info=error)
    if isinstance(error, MemoryError):
        return 400, "memory", "The server could not do that: Not enough memory. Your stored work is unharmed."
    if isinstance(error, OSError):
        return 500, "server", f"The server could not do that: {error.strerror}. Your stored work is unharmed."
    return 500, "bug", "Something went wrong on the server. Its log has the details; your stored work is unharmed."
