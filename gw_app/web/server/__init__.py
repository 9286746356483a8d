"""The Flask app around the page: its factory, guard and login."""

from gw_app.web.server.run import lab_app

__all__ = ["lab_app"]
