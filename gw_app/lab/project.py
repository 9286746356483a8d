"""A project file: one data set, its log and a view, in a zip that another installation opens."""

import zipfile
from pathlib import Path
from typing import IO, Any

from pydantic import BaseModel, Field, ValidationError

from gw_app.errors import InputError
from gw_app.lab.log import LONGEST_NAME, LONGEST_NOTE
from gw_app.lab.workspace import Workspace
from gw_app.tables.limits import check_size
from gw_app.tables.samples import SAMPLES

FORMAT = 1
MANIFEST, DATA = "gaussian-windows.json", "data"
LARGEST_MANIFEST = 2**28


class _Entry(BaseModel):
    name: str = Field(max_length=LONGEST_NAME)
    note: str = Field(max_length=LONGEST_NOTE)
    kind: str
    summary: str
    location: dict[str, float]
    view: dict[str, Any]
    created: str
    author_name: str


class _Version(BaseModel):
    format: int


class _Manifest(_Version):
    name: str
    sample: str | None  # a bundled data set is named, not copied
    view: dict[str, Any]
    log: list[_Entry]


def write_project(workspace: Workspace, view: dict[str, Any], target: IO[bytes]) -> None:
    dataset = workspace.datasets.get(view["source"]["dataset"])
    if dataset.path is not None and dataset.path.is_dir():
        raise InputError("A project file holds one data file, and this data set is a folder.")
    entries = [_Entry.model_validate(vars(entry)) for entry in workspace.log.entries(dataset.id)]
    manifest = _Manifest(
        format=FORMAT, name=dataset.name, sample=None if dataset.path else dataset.id, view=view, log=entries
    )
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
        if dataset.path is not None:
            archive.write(dataset.path, DATA)


def is_project(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return MANIFEST in archive.namelist()
    except (zipfile.BadZipFile, OSError):
        return False


def open_project(workspace: Workspace, path: Path) -> dict[str, Any]:
    """Adds the data set and any log entries that are not here yet. Returns the view."""
    try:
        with zipfile.ZipFile(path) as archive:
            check_size(max(member.file_size for member in archive.infolist()))
            with archive.open(MANIFEST) as stream:
                text = stream.read(LARGEST_MANIFEST)
            if _Version.model_validate_json(text).format > FORMAT:
                raise InputError("This project was saved by a newer Gaussian Windows. Upgrade to open it.")
            manifest = _Manifest.model_validate_json(text)
            if manifest.sample in SAMPLES:
                dataset_id = str(manifest.sample)
            else:
                with archive.open(DATA) as stream:
                    dataset_id = workspace.datasets.upload(manifest.name, stream).id

        def here(view: dict[str, Any]) -> dict[str, Any]:
            return view | {"source": view["source"] | {"dataset": dataset_id}}

        workspace.log.merge(dataset_id, [entry.model_dump() | {"view": here(entry.view)} for entry in manifest.log])
        return here(manifest.view)
    except (zipfile.BadZipFile, KeyError, TypeError, ValidationError):
        raise InputError("The project file is damaged.") from None
