"""The `gw` command. Heavy imports wait until a command needs them."""

import argparse
import gc
import io
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from gw_app.common.errors import InputError

if TYPE_CHECKING:
    from gw_app.explorer import Explorer
    from gw_app.features.feature import Feature


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    gc.set_threshold(100_000)  # at the usual 700, collecting takes a fifth of the time that imports do
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # column names may be in any script
    try:
        options.run(options)
    except BrokenPipeError:  # as after `| head`, which has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError) as error:
        print(f"gw: {error}", file=sys.stderr)
        return 1
    except MemoryError:
        print("gw: There is not enough memory for that. Use fewer rows or columns.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="gw", description="See the shape of data with too many columns to plot.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    serve = commands.add_parser("serve", help="start the app")
    serve.add_argument("file", nargs="?", type=Path, metavar="FILE", help="a table to open (default: a sample)")
    serve.add_argument(
        "--host",
        default="127.0.0.1",
        help="address to listen on (default: this machine only; any other needs TLS and a login)",
    )
    serve.add_argument("--port", type=int, help="default: 8050, or a free port if that one is taken")
    serve.add_argument("--no-browser", action="store_true", help="do not open a browser")
    serve.add_argument("--scheduler", metavar="ADDRESS", help="a Dask cluster that reads Parquet too large for memory")
    serve.set_defaults(run=_serve)

    for name, finds, run in [
        ("survey", "peaks, bars, sheets and saddles", _survey),
        ("holes", "holes and gaps", _holes),
    ]:
        search = commands.add_parser(name, help=f"list a table's {finds}")
        _add_table_options(search)
        search.add_argument("--json", action="store_true", help="print a JSON list")
        search.set_defaults(run=run)
    search.add_argument("--alpha", type=float, help="Smith's α (default: a tenth of the number of columns)")
    search.add_argument("--n-w", type=float, help="rows in a window (default: several sizes)")

    report = commands.add_parser("report", help="write survey, holes and sections as one offline page")
    _add_table_options(report)
    report.add_argument("-o", "--output", type=Path, default=Path("report.html"), help="default: report.html")
    report.set_defaults(run=_report)

    for name, does, run in [
        ("backup", "write all stored work to a zip file", _backup),
        ("restore", "bring a backup into an empty GW_HOME", _restore),
    ]:
        command = commands.add_parser(name, help=does)
        command.add_argument("file", type=Path, metavar="FILE")
        command.set_defaults(run=run)
    reset = commands.add_parser("reset", help="print a link that sets a member's password anew")
    reset.add_argument("name", metavar="NAME")
    reset.set_defaults(run=_reset)
    return parser


def _add_table_options(command: argparse.ArgumentParser) -> None:
    command.add_argument("file", type=Path, metavar="FILE")
    command.add_argument(
        "--columns", nargs="+", metavar="NAME", help="separated by spaces or commas (default: all usable)"
    )
    command.add_argument("--label", metavar="NAME", help="the column of groups")
    command.add_argument("--id", metavar="NAME", help="the column that identifies rows")
    command.add_argument("--sheet", help="of a file with several sheets, tables or data sets")
    command.add_argument("--decimal", choices=".,", help="the decimal mark, where a file leaves it open")
    command.add_argument("--seed", type=int, default=0, help="for every random step (default: 0)")


def _open(options: argparse.Namespace) -> Explorer:
    from gw_app.explorer import Explorer
    from gw_app.files.opening import open_table

    def chosen(names: Sequence[str]) -> list[str]:
        parts = ([given] if given in names else given.split(",") for given in options.columns)
        return [name for part in parts for name in part if name]

    def needed(names: Sequence[str]) -> Sequence[str]:
        return [*chosen(names), *filter(None, [options.label, options.id])] if options.columns else names

    table = open_table(options.file, needed=needed, sheet=options.sheet, decimal=options.decimal)
    columns = options.columns and chosen(list(map(str, table.columns)))
    explorer = Explorer(table, columns, options.label, options.id, options.seed)
    for note in explorer.notes:
        print(note, file=sys.stderr)
    return explorer


def _print_features(explorer: Explorer, features: list[Feature], account: str, as_json: bool) -> None:
    from gw_app.features.describe import feature_listing
    from gw_app.features.feature import as_records

    print(
        json.dumps(as_records(features), allow_nan=False)
        if as_json
        else f"{account}\n\n{feature_listing(explorer.rows, features)}".rstrip()
    )


def _survey(options: argparse.Namespace) -> None:
    explorer = _open(options)
    _print_features(explorer, explorer.survey(), explorer.describe(), options.json)
    if options.label and not options.json:
        for group, summary in explorer.check_clustering()["summary"].items():
            print(f"\n{group}: {summary}", end="")
        print()


def _holes(options: argparse.Namespace) -> None:
    explorer = _open(options)
    holes = explorer.find_holes(alpha=options.alpha, n_w=options.n_w)
    _print_features(explorer, holes, explorer.describe_holes(holes), options.json)


def _report(options: argparse.Namespace) -> None:
    from gw_app.web.report import report_page

    if options.output.resolve() == options.file.resolve():
        raise InputError("The report would overwrite the data. Choose another name with -o.")
    options.output.write_text(report_page(_open(options), options.file.name), "utf-8")
    print(f"Wrote {options.output}")


def _backup(options: argparse.Namespace) -> None:
    from gw_app.lab.backup import back_up
    from gw_app.lab.settings import Settings

    uploads, faults = back_up(Settings.from_environment().home, options.file)
    print(f"Wrote {options.file}. Uploads in it: {uploads}.")
    for fault in faults:
        print(fault, file=sys.stderr)


def _restore(options: argparse.Namespace) -> None:
    from gw_app.lab.backup import restore
    from gw_app.lab.settings import Settings

    for fault in restore(options.file, home := Settings.from_environment().home):
        print(fault, file=sys.stderr)
    print(f"Restored into {home}. If the app is running, start it again.")


def _reset(options: argparse.Namespace) -> None:
    from gw_app.lab.settings import Settings
    from gw_app.lab.workspace import Workspace

    accounts = Workspace(Settings.from_environment()).accounts
    found = [user for user in accounts.users() if user.name.casefold() == options.name.casefold() and not user.removed]
    if not found:
        raise InputError(f"There is no member named {options.name!r}.")
    print(f"Add this to the server's address: join?token={accounts.new_link(found[0].id)}")


def _serve(options: argparse.Namespace) -> None:
    from gw_app.web.server.run import serve

    serve(options.file, options.host, options.port, not options.no_browser, options.scheduler)
