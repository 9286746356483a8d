"""Parquet files and folders, whole or a few row groups at a time."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import dataset

from gw_app.tables.formats import flat_columns, reading
from gw_app.tables.layout import distinct_names
from gw_app.tables.limits import check_shape

PART_ROWS = 2**19  # small row groups are joined until they have this many, since each part is a task
BLOCK_VALUES = 2**21  # held at once by each thread, however large a row group is
_STORED_INDEX = re.compile("__index_level_0__|__null_dask_index__")


def _files_in(path: Path) -> Any:
    """Arrow alone would read part.10 before part.2, and take the first file's columns for all."""
    found = dataset.dataset(path.absolute(), format="parquet", partitioning="hive")
    files = sorted(
        found.get_fragments(), key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.path)
    )
    schema = pa.unify_schemas([found.schema, *(file.physical_schema for file in files)], promote_options="permissive")
    return dataset.FileSystemDataset(files, schema, found.format, found.filesystem)


def _as_frame(arrow: Any, names: Sequence[str]) -> pd.DataFrame:
    gappy_ids = any(column.type in (pa.int64(), pa.uint64()) and column.null_count for column in arrow.columns)
    exact = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()} if gappy_ids else {}
    if any(column.type == pa.bool_() and column.null_count for column in arrow.columns):
        exact[pa.bool_()] = pd.BooleanDtype()
    return arrow.rename_columns(list(names)).to_pandas(
        ignore_metadata=True, types_mapper=exact.get, split_blocks=True, self_destruct=True, date_as_object=False
    )


@dataclass(frozen=True)
class _RowGroups:
    """Plain values, so that another machine can read the part for itself."""

    fragment: Any
    groups: list[int]
    first_row: int
    schema: Any
    stored_names: dict[str, str]

    def __iter__(self) -> Iterator[pd.DataFrame]:
        streamed, first = dataset.ParquetFragmentScanOptions(use_buffered_stream=True, pre_buffer=False), self.first_row
        with reading("Parquet"):
            for batch in self.fragment.subset(row_group_ids=self.groups).to_batches(
                schema=self.schema,
                columns=list(self.stored_names.values()),
                batch_size=1 + BLOCK_VALUES // len(self.stored_names),
                batch_readahead=0,
                fragment_scan_options=streamed,
                use_threads=False,
            ):
                frame = _as_frame(pa.table(batch), list(self.stored_names))
                yield frame.set_axis(pd.RangeIndex(first, first := first + len(frame)))


class ParquetStore:
    keeps_order = True

    def __init__(self, path: Path, notes: list[str]) -> None:
        with reading("Parquet"):
            self._source = _files_in(path)
            self.n_rows: int = self._source.count_rows()
        check_shape(0, len(self._source.schema))
        stored = flat_columns({field.name: pa.types.is_nested(field.type) for field in self._source.schema}, notes)
        self.columns = distinct_names([_STORED_INDEX.sub("index", name) for name in stored])
        self._stored_names = dict(zip(self.columns, stored, strict=True))

    def whole(self) -> pd.DataFrame:
        check_shape(self.n_rows, len(self.columns))
        with reading("Parquet"):
            return _as_frame(self._source.to_table(list(self._stored_names.values())), self.columns)

    def parts(self, columns: Sequence[Any]) -> list[_RowGroups]:
        names, first = {name: self._stored_names[name] for name in columns}, 0
        parts: list[_RowGroups] = []
        with reading("Parquet"):
            for fragment in self._source.get_fragments():
                for group in fragment.row_groups:
                    if group.id == 0 or first - parts[-1].first_row >= PART_ROWS:
                        parts.append(_RowGroups(fragment, [], first, self._source.schema, names))
                    parts[-1].groups.append(group.id)
                    first += group.num_rows
        return parts
