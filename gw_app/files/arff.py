"""Weka's ARFF."""

import io
import re
from pathlib import Path

import pandas as pd

from gw_app.common.errors import InputError
from gw_app.files.reading import Options, reading
from gw_app.tables.columns import distinct_names

_ATTRIBUTE = re.compile(
    r"""(?im)^[ \t]*@attribute\s+(?:'((?:\\.|[^'\\])*)'|"((?:\\.|[^"\\])*)"|([^\s{]+))\s*(\{|\w+)"""
)
_WEIGHT = re.compile(r"(?m)[, \t]+\{[^{}\n]*\}[ \t]*$")
_VALUE = re.compile(r"""'((?:\\.|[^'\\\n])*)'|"((?:\\.|[^"\\\n])*)"|(%.*)|[^\s,]+""")


def read_arff(path: Path, options: Options, notes: list[str]) -> pd.DataFrame:
    with reading("ARFF"):
        head, body = re.split(r"(?im)^[ \t]*@data\b.*$", path.read_text("utf-8-sig", "replace"), maxsplit=1)
        attributes = _ATTRIBUTE.findall(head)
        names = distinct_names([re.sub(r"\\(.)", r"\1", "".join(attribute[:3])) for attribute in attributes])
        kinds = {name: found[3].lower() for name, found in zip(names, attributes, strict=True)}
        if re.search(r"(?m)^[ \t]*\{", body):
            raise InputError("This ARFF file is sparse. Save it in the dense form.")
        body, weighted = _WEIGHT.subn("", body) if "{" in body else (body, 0)
        if weighted:
            notes.append("The file gives its rows weights. They are ignored: each row counts once.")
        if any(sign in body for sign in "'\"% \t"):
            body = "\n".join(",".join(filter(None, map(_as_csv, _VALUE.finditer(line)))) for line in body.split("\n"))
        text = {name: "str" for name, kind in kinds.items() if kind not in ("real", "numeric", "integer")}
        table = pd.read_csv(
            io.StringIO(body),
            header=None,
            dtype={j: "str" for j, name in enumerate(names) if name in text},
            escapechar="\\",
            na_values="?",
            keep_default_na=False,
        )
    if table.shape[1] != len(names):
        raise InputError(f"The ARFF file declares {len(names)} attributes, and its rows have {table.shape[1]} values.")
    table.columns = names
    table.attrs["roles"] = {name: "time" for name, kind in kinds.items() if kind == "date"}
    return table


def _as_csv(value: re.Match[str]) -> str:
    """Weka parts values by commas or blanks, quotes them either way, and ends a line at a percent sign."""
    if value[3] is not None:
        return ""
    return '"' + re.sub(r'(?<!\\)"', r'\\"', value[1]) + '"' if value[1] is not None else value[0]
