"""Builds the app around a workspace."""

import logging
import mimetypes

from dash import Dash
from flask import Flask
from flask.typing import ResponseReturnValue
from pydantic import ValidationError
from werkzeug.exceptions import ClientDisconnected, HTTPException
from werkzeug.middleware.dispatcher import DispatcherMiddleware
from werkzeug.middleware.proxy_fix import ProxyFix

from gw_app.common.errors import InputError
from gw_app.common.resources import bundled
from gw_app.lab.jobs import Pending
from gw_app.lab.workspace import Source, Workspace
from gw_app.web.server import account, guard
from gw_app.web.server.login import require_login, require_token
from gw_app.web.shell import page as shell

LARGEST_REQUEST = 2**24  # bytes, uploads aside
# Windows takes these from its registry, where scripts are often listed as plain text, which browsers refuse to run.
TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
PAGE = """<!DOCTYPE html>
<html lang="en">
<head>{%metas%}<title>{%title%}</title><link rel="icon" href="assets/icon.svg">{%css%}</head>
<body>{%app_entry%}<div>{%config%}{%scripts%}{%renderer%}</div></body>
</html>"""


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
        index_string=PAGE,
        suppress_callback_exceptions=True,
        add_log_handler=False,
        enable_mcp=False,
    )
    app.layout = shell.layout(start, login)
    shell.register(app, workspace)

    @server.get("/health")
    def health() -> str:
        return "OK"

    @server.errorhandler(Exception)
    def report(error: Exception) -> ResponseReturnValue:
        if isinstance(error, Pending):
            return {"job": error.job.id, "share": error.job.share, "doing": error.job.doing}, 202
        if isinstance(error, ClientDisconnected):
            return {"error": "The request broke off before its end. Nothing was stored."}, 400
        if isinstance(error, HTTPException):
            return {"error": error.description}, error.code or 500
        return {"error": explain(error)}, 400 if isinstance(error, InputError | ValidationError | MemoryError) else 500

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


def explain(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"The request's {'.'.join(map(str, first['loc'])) or 'content'} is not valid: {first['msg']}."
    logging.getLogger("gw").error("Unexpected error", exc_info=error)
    if isinstance(error, OSError | MemoryError):
        cause = error.strerror if isinstance(error, OSError) else "Not enough memory"
        return f"The server could not do that: {cause}. Your stored work is unharmed."
    return "Something went wrong on the server. Its log has the details; your stored work is unharmed."
