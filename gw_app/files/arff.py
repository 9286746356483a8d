"""Weka's ARFF."""

import io
import re
from pathlib import Path

import pandas as pd

from gw_app.common.errors import InputError
from gw_app.files.reading import reading
from gw_app.tables.columns import distinct_names

_ARFF_ATTRIBUTE = re.compile(r"""(?im)^\s*@attribute\s+(?:'([^']*)'|"([^"]*)"|(\S+))\s+(\S+)""")


def read_arff(path: Path, notes: list[str]) -> pd.DataFrame:
    with reading("ARFF"):
        head, body = re.split(r"(?im)^\s*@data\s*$", path.read_text("utf-8-sig", "replace"), maxsplit=1)
        attributes = _ARFF_ATTRIBUTE.findall(head)
        names = distinct_names(["".join(attribute[:3]) for attribute in attributes])
        kinds = {
            name: "str"
            for name, found in zip(names, attributes, strict=True)
            if found[3].lower() not in ("real", "numeric", "integer")
        }
        if re.search(r"(?m)^\s*\{", body):
            raise InputError("This ARFF file is sparse. Save it in the dense form.")
        body = re.sub(r"(?m)^\s*%.*$", "", body)
        quote = '"' if body.count('"') > body.count("'") else "'"
        return pd.read_csv(
            io.StringIO(body),
            names=names,
            dtype=kinds,
            quotechar=quote,
            escapechar="\\",
            skipinitialspace=True,
            na_values="?",
            keep_default_na=False,
        )
