"""Keeps other sites away from the server, and the page away from other hosts."""

import base64
import hashlib
from collections.abc import Iterable
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, Response, abort, request

from gw_app.common.resources import asset_text

LOOPBACK_NAMES = ("localhost", "::1")
INLINE_SCRIPT = "js/clicks.js"  # on the pages for strangers, who cannot fetch files
POLICY = (
    "default-src 'self'; script-src 'self' {scripts}; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:;"
    " font-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


def protect(server: Flask, login: bool, script_hashes: list[str]) -> None:
    inline = base64.b64encode(hashlib.sha256(asset_text(INLINE_SCRIPT).encode()).digest()).decode()
    policy = POLICY.format(scripts=" ".join([*script_hashes, f"'sha256-{inline}'"]))

    def refuse_other_sites() -> None:
        # Another site's name can be pointed at this machine, and a proxy can pass on anyone's requests.
        relayed = "X-Forwarded-For" in request.headers or "Forwarded" in request.headers
        local = _is_loopback_name(urlsplit(f"//{request.host}").hostname or "")
        if not login and (relayed or not local):
            abort(403, "This server has no login, so it answers to localhost only.")
        if not (local or request.is_secure or request.endpoint == "health"):
            abort(403, "Passwords must not cross the network in the clear. Use this server's https address.")
        followed_link = request.method == "GET" and request.headers.get("Sec-Fetch-Dest") == "document"
        foreign_fetch = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
        foreign_origin = request.origin is not None and urlsplit(request.origin).netloc != request.host
        if (foreign_fetch or foreign_origin) and not followed_link:
            abort(403, "Requests from other sites are refused.")

    server.before_request_funcs.setdefault(None, []).insert(0, refuse_other_sites)  # ahead of the login

    @server.after_request
    def confine_page(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = policy
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        if request.path.startswith(("/api/", "/_dash-update")):
            response.headers["Cache-Control"] = "no-store"
        return response


def whole_bodies(app: WSGIApplication) -> WSGIApplication:
    """Gunicorn vouches for the end of a request's body even when the client broke off, so Werkzeug must count."""

    def counting(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if environ.get("CONTENT_LENGTH") and "HTTP_TRANSFER_ENCODING" not in environ:
            environ.pop("wsgi.input_terminated", None)
        return app(environ, start_response)

    return counting


def _is_loopback_name(name: str) -> bool:
    return name in LOOPBACK_NAMES or (name.startswith("127.") and name.replace(".", "").isdecimal())
