"""Keeps other sites away from the server, and the page away from other hosts."""

from urllib.parse import urlsplit

from flask import Flask, Response, abort, request

LOOPBACK_NAMES = ("localhost", "::1")
POLICY = (
    "default-src 'self'; script-src 'self' {scripts}; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:;"
    " font-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


def protect(server: Flask, login: bool, script_hashes: list[str]) -> None:
    policy = POLICY.format(scripts=" ".join(script_hashes))

    @server.before_request
    def refuse_other_sites() -> None:
        # Another site's name can be pointed at this machine, and a proxy can pass on anyone's requests.
        relayed = "X-Forwarded-For" in request.headers or "Forwarded" in request.headers
        if not login and (relayed or not _is_loopback_name(urlsplit(f"//{request.host}").hostname or "")):
            abort(403, "This server has no login, so it answers to localhost only.")
        followed_link = request.method == "GET" and request.headers.get("Sec-Fetch-Dest") == "document"
        foreign_fetch = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
        foreign_origin = request.origin is not None and urlsplit(request.origin).netloc != request.host
        if (foreign_fetch or foreign_origin) and not followed_link:
            abort(403, "Requests from other sites are refused.")

    @server.after_request
    def confine_page(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = policy
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        if request.path.startswith(("/api/", "/_dash-update")):
            response.headers["Cache-Control"] = "no-store"
        return response


def _is_loopback_name(name: str) -> bool:
    return name in LOOPBACK_NAMES or (name.startswith("127.") and name.replace(".", "").isdecimal())
