"""What a column is: by what the file or the user says, then by its values, and last by its name."""

import re
from collections.abc import Hashable, Mapping
from typing import Literal

import numpy as np
import pandas as pd

from gw_app.common.arrays import Floats
from gw_app.tables.labels import could_be_label
from gw_app.tables.scales import unwrapping

type Role = Literal["measurement", "angle", "group", "id", "time"]

GUESSES = 2  # the edition of these rules. A stored view keeps its own, and with it its columns
JUDGED_ROWS = 2000
MOST_CODES = 40  # small whole numbers with no telling name
UNIX_TIMES = (9e8, 2.2e9)  # in seconds: from 1998 to 2039
_ID_NAME = re.compile(r"(^|[\W_])(id|index|idx|row|rownames|obsno|hip|unnamed: 0)$", re.IGNORECASE)
_LABEL_NAME = re.compile(r"(label|class|cluster|group|category|target|gate)([\W_]?id|s|es)?", re.IGNORECASE)
# These are matched against a name's words, in lower case and between single spaces.
_GROUP = (
    r"(label|class|(meta|sub)?cluster|group|category|target|gate|population|(cell)?type|batch|plate|well|status|sex"
    r"|gender|arm|condition|treatment|species|speaker|subject|donor|patient|participant|sample|station|stn|cast|site|run"
    r"|replicate|zip)(e?s)?"
)
_ROW = r"(rec|record|row|obs|observation|obj|source|spec|serial|event|bottle|btl|samp|seq)"
# A name's last word says what it holds: `age group` is a group, and `patient height` is not.
_GROUP_WORDS = re.compile(
    rf"\b{_GROUP}( \d+)*$|^(is|has) |\b(leiden|louvain|flow ?som|phenograph|k ?means|h?dbscan|snn|flags?|qc)\b"
)
_NUMBER_WORDS = re.compile(rf"\b(id|code)$|\b({_GROUP}|{_ROW}) ?(id|no|nr|nbr|num|number|index)$")
_AMOUNT_WORDS = re.compile(r"^(n|num|number|total|mean)\b|\b(per|counts?)\b|\b(size|age|score|rating|dose|depth)$")
_DATE_WORDS = re.compile(r"^date( |$)|\b(date|datetime|timestamp|[bhm]?jd)( (obs|utc|tdb|\d+))?$|^(ref )?epoch$")
_CLOCK_WORDS = re.compile(
    r"((obs|acquisition|sample|run|unix|elapsed|decimal|start) ?)?(t|ts|time|clock|elapsed|unix|year|day)"
    r"( (s|sec|seconds|ms|min|h|days?|utc|stamp))?"
)
_CALENDAR_WORDS = re.compile(r"year|month|day|doy|hour|minute|(?P<short>yy|yyyy|mo|mm|dd|hh)")
_ANGLE_WORDS = re.compile(
    r"(?!(e|pm|err\w*|d|delta) )(\w+ )?(ra|raj|radeg|right ascension|alpha j|[ge]?lon|long|longitude|lng|azimuth"
    r"|bearing|heading|wdir|wind dir|direction)( (deg|degrees|icrs|mean|e|east|j|\d+))*"
)


def _words(name: Hashable) -> str:
    """
    >>> _words("seurat_clusters"), _words("FlowSOM"), _words("leiden_0.5")
    ('seurat clusters', 'flow som', 'leiden 0 5')
    """
    return " ".join(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)))).lower()


def names_groups_or_rows(name: Hashable) -> bool:
    words = _words(name)
    return bool((_NUMBER_WORDS.search(words) or _GROUP_WORDS.search(words)) and not _AMOUNT_WORDS.search(words))


def roles_of_numbers(
    table: pd.DataFrame, numbers: Mapping[Hashable, Floats], first: Mapping[Hashable, Floats]
) -> dict[Hashable, Role]:
    """Of the columns that hold these `numbers`. If the table is a sample, `first` has the first values of the whole.

    Values alone give a role only in a file. In a table from Python, the name must point to it too.
    """
    edition, stated = table.attrs.get("guesses"), table.attrs.get("roles", {})
    roles = {name: _plain_role(table, name, first.get(name, values)) for name, values in numbers.items()}
    if edition != 1:
        judged = {name: _finite(values[:: 1 + len(values) // JUDGED_ROWS]) for name, values in numbers.items()}
        open_names = [name for name in roles if roles[name] == "measurement" and isinstance(name, str)]
        has_calendar = sum(bool(_CALENDAR_WORDS.fullmatch(_words(name))) for name in open_names) > 2
        for name in filter(lambda name: len(judged[name]) and name not in stated, open_names):
            roles[name] = _named_role(
                name, judged[name], _finite(first.get(name, numbers[name])[:JUDGED_ROWS]), has_calendar
            )
            if edition and roles[name] == "measurement":
                roles[name] = _valued_role(table[name], judged[name], _finite(numbers[name][:JUDGED_ROWS]))
        codes = [name for name in open_names if roles[name] == "measurement" and _are_codes(name, judged[name])]
        real = sum(not _are_whole(values) for values in judged.values())
        if edition and len(codes) <= real:  # where they outnumber the real numbers, they are the data
            roles |= dict.fromkeys(codes, "group")
    return roles | {name: stated[name] for name in roles if name in stated}


def _finite(values: Floats) -> Floats:
    return values[np.isfinite(values)]


def _are_whole(values: Floats) -> bool:
    return not (values % 1).any()


def _plain_role(table: pd.DataFrame, name: Hashable, values: Floats) -> Role:
    """The first edition: sorted clocks, row numbers, and groups under the plainest names."""
    head = values[:1000]
    if str(name).lower() == "time" and len(head) >= 10 and (np.diff(values) >= 0).all():
        return "time"
    if len(head := _finite(head)) and _are_whole(head):
        counts_up = len(head) >= 10 and head[0] in (0, 1) and (np.diff(head) == 1).all()
        too_long = np.abs(head).min() > 2**53 and np.abs(head).max() < 2**64 and "id" in str(name).lower()
        if counts_up or too_long or (_ID_NAME.search(str(name)) and len(np.unique(head)) == len(head)):
            return "id"
    return "group" if _LABEL_NAME.fullmatch(str(name).strip()) and could_be_label(table[name]) else "measurement"


def _named_role(name: str, values: Floats, head: Floats, has_calendar: bool) -> Role:
    """The name's word holds only where the values bear it out. `mm` is a month only beside other parts of a date."""
    words, whole = _words(name), _are_whole(values)
    calendar = _CALENDAR_WORDS.fullmatch(words)
    if _DATE_WORDS.search(words) or (whole and calendar and (has_calendar or not calendar["short"])):
        return "time"
    if _CLOCK_WORDS.fullmatch(words) and _runs_on(head):
        return "time"
    if whole and names_groups_or_rows(name):
        if len(np.unique(values)) <= len(values) / 2:
            return "group"
        return "id" if _NUMBER_WORDS.search(words) else "measurement"
    is_angle = _ANGLE_WORDS.fullmatch(words) and not name.endswith(".Ra")  # so capitalized, it is short for ratio
    return "angle" if is_angle and -360 <= values.min() <= values.max() <= 360 else "measurement"


def _runs_on(head: Floats) -> bool:
    """As a clock does, though it may start anew."""
    return len(head) >= 10 and bool(np.mean(np.diff(head) >= 0) > 0.9)


def _valued_role(column: pd.Series, values: Floats, head: Floats) -> Role:
    low, high = values.min(), values.max()
    if column.dtype.kind == "O":  # the reader kept it as text for a reason
        return "group" if could_be_label(column) else "id"
    if _are_whole(values):
        month, day = values // 100 % 100, values % 100
        if low > 1850_00_00 and high < 2100_00_00 and ((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all():
            return "time"
        steps = np.diff(head)  # an index that was saved with some of its rows has no name
        is_index = len(head) >= 50 and (steps > 0).all() and (steps.max() == 1 or column.name == "column 1")
        if is_index or (column.dtype.kind in "iu" and low > 2**53):
            return "id"
    if any(UNIX_TIMES[0] * unit < low and high < UNIX_TIMES[1] * unit for unit in (1, 1e3)) and _runs_on(head):
        return "time"
    # Rows that crowd up to both ends of exactly 360 degrees lie across the end of a circle.
    spans_a_circle = any(start <= low < start + 1 and start + 359 < high <= start + 360 for start in (0, -180))
    return "angle" if spans_a_circle and not _are_whole(values) and unwrapping(values) else "measurement"


def _are_codes(name: str, values: Floats) -> bool:
    """A few whole numbers that count from 0 or 1, or from -1 for noise."""
    if not len(values) or not _are_whole(values) or _AMOUNT_WORDS.search(_words(name)):
        return False
    levels = np.unique(values)
    return bool(abs(levels[0]) <= 1 < len(levels) <= min(MOST_CODES, len(values) / 5) and np.ptp(levels) <= len(levels))
