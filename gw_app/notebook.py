"""The app on a table that is already in Python."""

import builtins
import sys
import tempfile
import threading
from dataclasses import dataclass
from html import escape

from gw_app.common.errors import InputError
from gw_app.explorer import Explorer
from gw_app.files.opening import Table
from gw_app.files.writing import write_table
from gw_app.lab.settings import Settings
from gw_app.lab.workspace import Workspace
from gw_app.state.source import Source
from gw_app.tables.columns import column_name
from gw_app.web.server.browser import open_in_browser
from gw_app.web.server.run import listen, start_server


@dataclass(frozen=True)
class RunningApp:
    url: str

    def _repr_html_(self) -> str:
        address = escape(self.url.partition("?")[0])
        return f'<a href="{escape(self.url)}" target="_blank">Gaussian Windows is at {address}</a>'


def show(table: Table | Explorer, open_browser: bool = True, block: bool | None = None) -> RunningApp:
    """Opens the app on a table, in a browser tab. The table is stored as an upload, so its log is there the next
    time.

    Parameters
    ----------
    table : DataFrame, 2-D array, path or Explorer
    open_browser : bool
    block : bool, optional
        Wait here until Ctrl+C. By default a script waits, and a notebook or console goes on.

    Returns
    -------
    RunningApp
        Its `url` is the link that lets a browser in.

    Examples
    --------
    >>> import gw_app as gw
    >>> gw.show(gw.sample("pollen"), open_browser=False, block=False).url[:16]
    'http://127.0.0.1'
    """
    explorer = table if isinstance(table, Explorer) else Explorer(table)
    if explorer.in_blocks:
        raise InputError("This table is not in memory. Save it as Parquet, and open that with: gw serve PATH")
    frame = explorer.table.rename(columns=column_name)
    plain_index = frame.index.name is None and frame.index.equals(frame.reset_index(drop=True).index)
    frame = frame if plain_index else frame.reset_index(drop=frame.index.name in frame.columns)
    workspace = Workspace(Settings.from_environment())
    if workspace.accounts.users():
        raise InputError("GW_HOME holds a lab's accounts. Set it to a folder of your own.")
    with tempfile.TemporaryFile(dir=workspace.datasets.folder) as file:
        write_table(frame, "parquet", file)
        file.seek(0)
        dataset = workspace.datasets.upload("From Python", file)
    label, identifier = (None if name is None else str(name) for name in (explorer.label, explorer.id))
    as_given = tuple((code["column"], False) for code in workspace.table(Source(dataset=dataset.id)).attrs["codes"])
    start = Source(dataset=dataset.id, columns=explorer.rows.names, label=label, id=identifier, missing_codes=as_given)
    url, run = start_server(workspace, start, listen("127.0.0.1", None))
    serving = threading.Thread(target=run, daemon=True)
    serving.start()
    if open_browser:
        open_in_browser(url, workspace.settings.home)
    if not (hasattr(sys, "ps1") or hasattr(builtins, "get_ipython")) if block is None else block:
        print(f"Gaussian Windows is at {url} (Ctrl+C stops it)", flush=True)
        serving.join()
    return RunningApp(url)
