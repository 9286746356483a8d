"""Signing in, joining, and the admin's page. With these on, every other route is closed to strangers."""

from datetime import timedelta

from flask import Flask, abort, redirect, render_template_string, request, session, url_for
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from gw_app.errors import InputError
from gw_app.lab.accounts import SHORTEST_PASSWORD, SOLE_USER, Accounts, User, current_user
from gw_app.lab.settings import Settings
from gw_app.resources import asset_text

OPEN_TO_STRANGERS = {"health", "sign_in", "join"}


def require_login(server: Flask, accounts: Accounts, settings: Settings) -> None:
    server.secret_key = accounts.session_secret()
    server.config.update(
        SESSION_COOKIE_NAME="gw_session",
        SESSION_COOKIE_PATH=settings.prefix or "/",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=timedelta(days=14),
    )
    server.session_interface.get_cookie_secure = lambda app: request.is_secure  # type: ignore[method-assign]

    def close_to_strangers() -> ResponseReturnValue | None:
        user = accounts.signed_in(session.get("user"), session.get("stamp"))
        current_user.set(user or SOLE_USER)
        if user is not None or request.endpoint in OPEN_TO_STRANGERS:
            return None
        if request.method == "GET" and request.path in ("/", "/account"):
            return redirect(url_for("sign_in"))
        return {"error": "You are not signed in. Reload the page."}, 401

    server.before_request_funcs.setdefault(None, []).insert(0, close_to_strangers)  # ahead of Dash's own hooks

    def page(form: str, problem: str = "", **values: object) -> ResponseReturnValue:
        styles = Markup(asset_text("theme.css") + asset_text("page.css"))
        html = render_template_string(asset_text("account.jinja"), form=form, problem=problem, styles=styles, **values)
        return html, 400 if problem else 200, {"Cache-Control": "no-store"}

    def enter(user: User) -> ResponseReturnValue:
        session.clear()
        session.permanent = True
        session.update(user=user.id, stamp=user.stamp)
        return redirect(f"{request.script_root}/", 303)

    @server.route("/login", methods=["GET", "POST"])
    def sign_in() -> ResponseReturnValue:
        try:
            if request.method == "POST":
                return enter(
                    accounts.sign_in(request.form["name"], request.form["password"], request.remote_addr or "")
                )
        except InputError as error:
            return page("login", str(error))
        return page("login")

    @server.route("/join", methods=["GET", "POST"])
    def join() -> ResponseReturnValue:
        token, form, holder = request.args.get("token", ""), "nothing", ""
        try:
            holder, form = accounts.link_holder(token), "join"
            if request.method == "POST":
                return enter(accounts.redeem(token, request.form.get("name", ""), request.form["password"]))
        except InputError as error:
            return page(form, str(error), holder=holder, shortest=SHORTEST_PASSWORD)
        return page(form, holder=holder, shortest=SHORTEST_PASSWORD)

    @server.route("/account", methods=["GET", "POST"])
    def account() -> ResponseReturnValue:
        me, link, problem = current_user.get(), "", ""
        action, _, member = request.form.get("do", "").partition(" ")
        if action == "leave":
            accounts.sign_out(me)
            return redirect(url_for("sign_in"), 303)
        if action and not me.admin:
            abort(403, "Only the admin can do that.")
        try:
            if action == "invite" or (action == "reset" and member.isdecimal()):
                link = url_for("join", token=accounts.new_link(int(member) if member else None), _external=True)
            elif action in ("remove", "restore") and member.isdecimal():
                accounts.set_removed(int(member), action == "remove")
        except InputError as error:
            problem = str(error)
        return page("account", problem, me=me, members=accounts.users() if me.admin else [], link=link)
