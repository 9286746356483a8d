"""The data sets that the app can open: samples, uploads and files named on the command line."""

import hashlib
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import pandas as pd

from gw_app.errors import InputError
from gw_app.lab.database import Database
from gw_app.tables.limits import check_size
from gw_app.tables.readers import read_table
from gw_app.tables.samples import SAMPLES


@dataclass(frozen=True)
class Dataset:
    id: str
    name: str
    path: Path | None  # None for a sample

    def load(self, **options: Any) -> pd.DataFrame:
        return SAMPLES[self.id].load() if self.path is None else read_table(self.path, **options)

    @property
    def stamp(self) -> tuple[str, int]:
        """Changes when the file does."""
        return self.id, self.path.stat().st_mtime_ns if self.path and self.path.exists() else 0


class Datasets:
    def __init__(self, database: Database, home: Path) -> None:
        self._database, self._home = database, home
        self.folder = home / "uploads"
        self.folder.mkdir(exist_ok=True)

    def get(self, dataset_id: str) -> Dataset:
        if dataset_id in SAMPLES:
            return Dataset(dataset_id, SAMPLES[dataset_id].title, None)
        for dataset in self.stored():
            if dataset.id == dataset_id:
                return dataset
        raise InputError("That data set is not here. Open it again from the Data tab.")

    def stored(self) -> list[Dataset]:
        with self._database.transaction() as connection:
            rows = connection.execute("SELECT * FROM datasets ORDER BY rowid DESC").fetchall()
        return [Dataset(row["id"], row["name"], self._home / row["path"]) for row in rows]

    def link(self, path: Path) -> Dataset:
        """A file that stays where it is."""
        path = path.resolve()
        return self._register(hashlib.sha256(os.fsencode(path)).hexdigest()[:24], path.name, path)

    def upload(self, name: str, stream: IO[bytes]) -> Dataset:
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            return self.keep(name, self.receive(stream, Path(scratch)))

    def receive(self, stream: IO[bytes], scratch: Path) -> Path:
        """Stream a file to disk. It is named for its content, so the same file finds its log again."""
        digest, partial = hashlib.sha256(), scratch / "partial"
        try:
            with partial.open("wb") as file:
                while chunk := stream.read(2**20):
                    digest.update(chunk)
                    file.write(chunk)
                    check_size(file.tell())
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise InputError(f"The upload could not be stored: {error.strerror}.") from error
        return partial.rename(scratch / digest.hexdigest()[:24])

    def keep(self, name: str, received: Path) -> Dataset:
        if not (self.folder / received.name).exists():
            received.replace(self.folder / received.name)
        return self._register(received.name, name[:200] or "upload", Path(self.folder.name, received.name))

    def _register(self, dataset_id: str, name: str, path: Path) -> Dataset:
        with self._database.transaction() as connection:
            connection.execute("REPLACE INTO datasets (id, name, path) VALUES (?, ?, ?)", (dataset_id, name, str(path)))
        return self.get(dataset_id)
