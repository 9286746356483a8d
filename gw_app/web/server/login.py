"""Who is let in: the owner, by a link with a secret, or the lab's members, by their passwords."""

import hashlib
import secrets
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from flask import Flask, redirect, render_template_string, request, session, url_for
from flask.sessions import SecureCookieSessionInterface
from flask.typing import BeforeRequestCallable, ResponseReturnValue
from markupsafe import Markup

from gw_app.common.errors import InputError
from gw_app.common.resources import asset_text
from gw_app.lab.accounts import SHORTEST_PASSWORD, SOLE_USER, Accounts, User, current_user
from gw_app.lab.settings import Settings
from gw_app.web.server.guard import INLINE_SCRIPT

OPEN_TO_STRANGERS = {"health", "sign_in", "join"}
PAGES = ("/", "/account")


def page(form: str, problem: str = "", status: int = 400, **values: object) -> ResponseReturnValue:
    """One of the plain pages that stand outside the app."""
    html = render_template_string(
        asset_text("account.jinja"),
        form=form,
        problem=problem,
        styles=Markup(asset_text("theme.css") + asset_text("page.css")),
        script=Markup(asset_text(INLINE_SCRIPT)),
        shortest=SHORTEST_PASSWORD,
        when=lambda time: f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M} UTC",
        **values,
    )
    return html, status if problem else 200, {"Cache-Control": "no-store"}


def enter(user: User) -> None:
    session.clear()
    session.permanent = True
    session.update(user=user.id, stamp=user.stamp)


def _to_the_app() -> ResponseReturnValue:
    return redirect(f"{request.script_root}/", 303)


def _keep_door(server: Flask, settings: Settings, cookie: str, door: BeforeRequestCallable) -> None:
    server.config.update(
        SESSION_COOKIE_NAME=cookie,
        SESSION_COOKIE_PATH=settings.prefix or "/",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=timedelta(days=14),
    )
    server.session_interface = _Sessions()
    server.before_request_funcs.setdefault(None, []).insert(0, door)  # ahead of Dash's own hooks


class _Sessions(SecureCookieSessionInterface):
    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure


def require_token(server: Flask, accounts: Accounts, settings: Settings) -> None:
    """Without accounts. Loopback is open to everyone on the machine, so a browser must have come by the link."""
    server.secret_key = secret = accounts.session_secret()

    def door() -> ResponseReturnValue | None:
        if secrets.compare_digest(request.args.get("token", "").encode(), accounts.owner_token.encode()):
            enter(SOLE_USER)
            return _to_the_app() if request.path == "/" else None
        if session.get("user") == SOLE_USER.id or request.endpoint == "health":
            return _to_the_app() if "token" in request.args and request.path == "/" else None
        problem = "To get in, open the link that Gaussian Windows printed when it started. It ends in a secret token."
        return (
            page("nothing", problem, 401) if request.path in PAGES else ({"error": problem, "code": "signed-out"}, 401)
        )

    # Browsers send a cookie to every port, so each home has its own.
    _keep_door(server, settings, f"gw_{hashlib.sha256(secret.encode()).hexdigest()[:8]}", door)


def require_login(server: Flask, accounts: Accounts, settings: Settings) -> None:
    """Every route but the few that are open to strangers needs a member who has signed in."""
    server.secret_key = accounts.session_secret()

    def door() -> ResponseReturnValue | None:
        user = accounts.signed_in(session.get("user"), session.get("stamp"))
        current_user.set(user or SOLE_USER)
        if user is not None or request.endpoint in OPEN_TO_STRANGERS:
            return None
        if request.path in PAGES:
            return redirect(url_for("sign_in"))
        return {
            "error": "Your sign-in has ended, so that was not done. Reload the page to sign in.",
            "code": "signed-out",
        }, 401

    _keep_door(server, settings, "gw_session", door)

    def signed_in() -> User:
        return accounts.sign_in(request.form.get("name", ""), request.form["password"], request.remote_addr or "")

    @server.route("/login", methods=["GET", "POST"])
    def sign_in() -> ResponseReturnValue:
        if request.method != "POST":
            return page("login")
        try:
            enter(signed_in())
        except InputError as error:
            return page("login", str(error))
        return _to_the_app()

    @server.route("/join", methods=["GET", "POST"])
    def join() -> ResponseReturnValue:
        token, form, holder = request.args.get("token", ""), "nothing", ""
        try:
            holder, form = accounts.link_holder(token), "join"
            if request.method != "POST":
                return page(form, holder=holder)
            enter(accounts.redeem(token, request.form.get("name", ""), request.form["password"]))
        except InputError as error:
            if request.method == "POST" and not accounts.is_valid(token):
                with suppress(InputError):  # the form was sent twice, and the first has set this very password
                    enter(signed_in())
                    return _to_the_app()
            return page(form, str(error), holder=holder)
        return _to_the_app()
