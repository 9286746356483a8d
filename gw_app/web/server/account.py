"""The account page: a member's password, and the admin's members and invitations."""

from flask import Flask, abort, flash, redirect, request, session, url_for
from flask.typing import ResponseReturnValue

from gw_app.common.errors import InputError
from gw_app.lab.accounts import Accounts, User, current_user, new_token
from gw_app.web.server.login import enter, page


def register(server: Flask, accounts: Accounts) -> None:
    def colleague(number: str) -> User:
        for member in accounts.users():
            if str(member.id) == number and member.id != current_user.get().id:
                return member
        raise InputError("There is no such member, besides yourself.")

    def act(me: User, action: str, target: str) -> None:
        form = request.form
        if action == "leave":
            accounts.sign_out(me)
        elif action == "password":
            enter(accounts.change_password(me, form["old"], form["new"], request.remote_addr or ""))
            flash("Your password is changed, and you are signed out of every other browser.")
        elif not me.admin:
            abort(403, "Only the admin can do that.")
        elif action in ("invite", "reset"):
            member = colleague(target).id if action == "reset" else None
            session["link"] = accounts.new_link(member, token=form.get("token", ""), invitee=form.get("invitee", ""))
        elif action == "withdraw":
            accounts.withdraw(target)
        elif action in ("remove", "restore"):
            accounts.set_removed(colleague(target).id, action == "remove")

    @server.route("/account", methods=["GET", "POST"])
    def account() -> ResponseReturnValue:
        me, problem = current_user.get(), ""
        try:
            if request.method == "POST":
                act(me, *request.form.get("do", "").partition(" ")[::2])
                return redirect(url_for("account"), 303)  # so that a reload repeats nothing
            question, _, number = request.args.get("ask", "").partition(" ")
            if me.admin and question in ("reset", "remove"):
                return page(question, member=colleague(number), token=new_token())
        except InputError as error:
            problem = str(error)
        token = session.get("link", "")
        return page(
            "account",
            problem,
            me=me,
            resets=accounts.resets(me),
            members=accounts.users() if me.admin else [],
            invitations=accounts.invitations() if me.admin else [],
            link=accounts.is_valid(token) and url_for("join", token=token, _external=True),
            holder=accounts.is_valid(token) and accounts.link_holder(token),
            token=new_token(),
        )
