"""Parquet files and folders, whole or a few row groups at a time."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import dataset

from gw_app.common.errors import InputError
from gw_app.common.wording import listed
from gw_app.files.reading import flat_columns, reading
from gw_app.tables.blocks import BLOCK_BYTES
from gw_app.tables.columns import distinct_names
from gw_app.tables.limits import check_shape, need_to_read

PART_ROWS = 2**19  # small row groups are joined until they have this many, since each part is a task
PROBED_GROUPS, PROBED_ROWS = 8, 256  # show how long a column's text is, which the file's metadata does not
TEXT_ROWS = 2**15  # read between two looks at the memory
READING_COPIES = 2.5  # of the numbers: Arrow's and pandas'. Text is not copied
_STORED_INDEX = re.compile("__index_level_0__|__null_dask_index__")


def _files_in(path: Path, notes: list[str]) -> Any:
    """Arrow alone would read part.10 before part.2, and take the first file's columns for all."""
    path, paths = path.absolute(), [path.absolute()]
    if path.is_dir():
        shown = [file for file in path.rglob("*") if not any(p[0] in "._" for p in file.relative_to(path).parts)]
        shown = sorted(
            filter(Path.is_file, shown), key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), str(file))
        )
        if not (paths := [file for file in shown if file.suffix == ".parquet" or _starts_as_parquet(file)]):
            raise InputError(f"The folder {path.name} holds no Parquet files.")
        if others := sorted(file.name for file in set(shown) - set(paths)):
            notes.append(f"Skipped {listed(others)}: not Parquet.")
    folders = dataset.HivePartitioning(_folder_keys(path, paths))
    found = dataset.dataset(list(map(str, paths)), format="parquet", partitioning=folders, partition_base_dir=str(path))
    files = list(found.get_fragments())
    schemas = [file.physical_schema for file in files]
    if any(schema != schemas[0] for schema in schemas):  # text may be categories in some files only
        schemas = [pa.schema(map(_decoded, schema), schema.metadata) for schema in schemas]
    keys = pa.schema(key for key in folders.schema if key.name not in schemas[0].names)
    try:
        schema = pa.unify_schemas([*schemas, keys], promote_options="permissive")
    except pa.ArrowTypeError:
        kinds = {(field.name, _is_text(field.type)) for schema in schemas for field in schema}
        mixed = listed([name for name, text in sorted(kinds) if text and (name, False) in kinds] or ["a column"])
        raise InputError(f"The folder's files disagree on the type of {mixed}.") from None
    return dataset.FileSystemDataset(files, schema, found.format, found.filesystem)


def _starts_as_parquet(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(4) == b"PAR1"


def _decoded(field: Any) -> Any:
    return field.with_type(field.type.value_type) if pa.types.is_dictionary(field.type) else field


def _folder_keys(root: Path, paths: list[Path]) -> Any:
    """Of folders named `plate=7`. A key is a number only if that loses nothing, as 007 would."""
    numeric: dict[str, bool] = {}
    for folder in (part for path in paths for part in path.relative_to(root).parts[:-1] if "=" in part):
        key, _, value = map(unquote, folder.partition("="))
        numeric[key] = numeric.get(key, True) and bool(re.fullmatch(r"0|-?[1-9]\d{0,17}|__HIVE_DEFAULT\w+", value))
    return pa.schema((key, pa.int64() if whole else pa.string()) for key, whole in numeric.items())


def _period_of(field: Any) -> str | None:
    """The frequency, if pandas stored periods here."""
    about = field.metadata or {}
    if about.get(b"ARROW:extension:name") == b"pandas.period":
        return json.loads(about[b"ARROW:extension:metadata"])["freq"]
    return field.type.freq if getattr(field.type, "extension_name", "") == "pandas.period" else None


def _as_frame(arrow: Any, schema: Any, names: Sequence[str]) -> pd.DataFrame:
    for j, field in enumerate(schema):
        if pa.types.is_decimal(field.type):  # with no fraction it may be an id, which a float would round
            arrow = arrow.set_column(j, field.name, arrow[j].cast(pa.float64() if field.type.scale else pa.string()))
        elif frequency := _period_of(field):
            ordinals = arrow[j].cast(pa.int64()).fill_null(pd.NaT.value).to_numpy()
            starts = pd.PeriodIndex.from_ordinals(ordinals, freq=frequency).to_timestamp()
            arrow = arrow.set_column(j, field.name, pa.array(starts))
    gappy_ids = any(column.type in (pa.int64(), pa.uint64()) and column.null_count for column in arrow.columns)
    exact = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()} if gappy_ids else {}
    if any(column.type == pa.bool_() and column.null_count for column in arrow.columns):
        exact[pa.bool_()] = pd.BooleanDtype()
    return arrow.rename_columns(list(names)).to_pandas(
        ignore_metadata=True, types_mapper=exact.get, split_blocks=True, self_destruct=True, date_as_object=False
    )


def _batches(fragment: Any, groups: list[int] | None, schema: Any, rows: int) -> Iterator[Any]:
    """One file's rows, in the columns and types of `schema`.

    Only one batch is in memory at a time. Arrow's scanner would read on ahead, through a whole row group.
    """
    from_folders = dataset.get_partition_keys(fragment.partition_expression)
    with pq.ParquetFile(fragment.path, buffer_size=2**20, pre_buffer=False) as file:
        for batch in file.iter_batches(rows, groups, schema.names, use_threads=False):
            present = dict(zip(batch.schema.names, batch.columns, strict=True))
            columns = [
                present[name].cast(kind)
                if name in present
                else pa.repeat(pa.scalar(from_folders.get(name), kind), len(batch))
                for name, kind in zip(schema.names, schema.types, strict=True)
            ]
            yield pa.record_batch(columns, schema.names)


def _is_text(kind: Any) -> bool:
    return "string" in str(kind).partition("<")[0]


@dataclass(frozen=True)
class _RowGroups:
    """Plain values, so that another machine can read the part for itself."""

    fragment: Any
    groups: list[int]
    first_row: int
    schema: Any
    names: list[str]  # of the schema's columns, in the table
    block_rows: int

    def __iter__(self) -> Iterator[pd.DataFrame]:
        first = self.first_row
        with reading("Parquet"):
            for batch in _batches(self.fragment, self.groups, self.schema, self.block_rows):
                frame = _as_frame(pa.table(batch), self.schema, self.names)
                yield frame.set_axis(pd.RangeIndex(first, first := first + len(frame)))


class ParquetStore:
    keeps_order = True

    def __init__(self, path: Path, notes: list[str]) -> None:
        with reading("Parquet"):
            self._source = _files_in(path, notes)
            self.n_rows: int = self._source.count_rows()
        check_shape(0, len(self._source.schema))
        schema = self._source.schema
        nested = {field.name: pa.types.is_nested(getattr(field.type, "storage_type", field.type)) for field in schema}
        stored = flat_columns(nested, notes)
        if binary := [name for name in stored if "binary" in str(schema.field(name).type)]:
            notes.append(f"Skipped {listed(binary)}: each cell holds raw bytes.")
            stored = [name for name in stored if name not in binary]
        self.columns = distinct_names([_STORED_INDEX.sub("index", name) for name in stored])
        self._stored_names = dict(zip(self.columns, stored, strict=True))
        with reading("Parquet"):
            self.roles = {
                name: "time" if _period_of(schema.field(own)) or pa.types.is_temporal(schema.field(own).type) else "id"
                for name, own in self._stored_names.items()
                if own in (schema.pandas_metadata or {}).get("index_columns", ()) or _period_of(schema.field(own))
            }
            described = (schema.pandas_metadata or {}).get("columns", ())
            self.roles |= {str(found["name"]): "group" for found in described if found["pandas_type"] == "categorical"}
            self._text_bytes = self._probed([name for name in stored if _is_text(self._source.schema.field(name).type)])

    def _probed(self, columns: list[str]) -> dict[str, float]:
        """The mean bytes in a cell of each column. Repeated text takes almost no room in the file."""
        files = self._source.get_fragments() if columns else ()
        groups = [(file, group.id) for file in files for group in file.row_groups if group.num_rows]
        probes = [
            next(_batches(file, [group], self._schema_of(columns), PROBED_ROWS))
            for file, group in groups[:: 1 + len(groups) // PROBED_GROUPS]
        ]
        return {name: sum(probe[name].nbytes / len(probe) / len(probes) for probe in probes) for name in columns}

    def _schema_of(self, stored: Iterable[str]) -> Any:
        return pa.schema(self._source.schema.field(name).with_nullable(True) for name in stored)

    def row_bytes(self, columns: Sequence[Any]) -> float:
        return sum(8 + self._text_bytes.get(self._stored_names[name], 0) for name in columns)

    def whole(self) -> pd.DataFrame:
        check_shape(self.n_rows, len(self.columns))
        stored = list(self._stored_names.values())
        numbers = [name for name in stored if name not in self._text_bytes]
        fixed = READING_COPIES * 8 * len(stored) * self.n_rows
        need_to_read(fixed + self.n_rows * sum(self._text_bytes.values()))
        with reading("Parquet"):
            arrow = self._source.to_table(numbers)
            if text := list(self._text_bytes):
                batches, held, schema = [], 0, self._schema_of(text)
                rows = min(TEXT_ROWS, 1 + int(BLOCK_BYTES / sum(8 + size for size in self._text_bytes.values())))
                for fragment in self._source.get_fragments():
                    for batch in _batches(fragment, None, schema, rows):
                        batches.append(batch)
                        need_to_read(fixed + (held := held + batch.nbytes))  # later text may be longer
                words = pa.Table.from_batches(batches, schema)
                arrow = pa.table([(words if name in text else arrow)[name] for name in stored], stored)
            return _as_frame(arrow, self._schema_of(stored), self.columns)

    def parts(self, columns: Sequence[Any], block_bytes: int) -> list[_RowGroups]:
        schema, first = self._schema_of(self._stored_names[name] for name in columns), 0
        parts: list[_RowGroups] = []
        block_rows = 1 + int(block_bytes / self.row_bytes(columns))
        with reading("Parquet"):
            for fragment in self._source.get_fragments():
                for group in filter(lambda group: group.num_rows, fragment.row_groups):
                    if not parts or parts[-1].fragment is not fragment or first - parts[-1].first_row >= PART_ROWS:
                        parts.append(_RowGroups(fragment, [], first, schema, list(columns), block_rows))
                    parts[-1].groups.append(group.id)
                    first += group.num_rows
        return parts
