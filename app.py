"""Starts the app: `python app.py [FILE]` is `gw serve [FILE]`."""

import sys

from gw_app.cli import main

if __name__ == "__main__":
    sys.exit(main(["serve", *sys.argv[1:]]))
