"""A project file: one data set, its log and a view, in a zip that another installation opens."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any

from pydantic import BaseModel, Field

from gw_app.common.errors import InputError
from gw_app.common.memory import need
from gw_app.files.samples import SAMPLES
from gw_app.lab.log import LONGEST_NAME, view_of
from gw_app.lab.workspace import Workspace
from gw_app.selections.finding import Finding
from gw_app.state.view import View
from gw_app.tables.limits import check_size

FORMAT = 2
MANIFEST, DATA = "gaussian-windows.json", "data"
LARGEST_MANIFEST = 2**28
PARSED_BYTES = 8  # of memory, per byte of JSON


class _Signed(BaseModel, from_attributes=True):
    created: str
    author_name: str


class _Note(_Signed):
    text: str


class _Entry(_Signed):
    name: str = Field(max_length=LONGEST_NAME)
    kind: str
    summary: str
    location: dict[str, float]
    view: dict[str, Any]
    notes: list[_Note]


class _Manifest(BaseModel):
    format: int
    name: str
    sample: str | None  # a bundled data set is named, not copied
    view: dict[str, Any]
    log: list[_Entry]
    findings: list[Finding] = Field(default_factory=list)


def write_project(workspace: Workspace, view: dict[str, Any], target: IO[bytes]) -> None:
    dataset = workspace.datasets.get(view["source"]["dataset"])
    if dataset.path is not None and dataset.path.is_dir():
        raise InputError("A project file holds one data file, and this data set is a folder.")
    dataset.verify()
    entries = [_Entry.model_validate(entry) for entry in workspace.log.entries(dataset.id)]
    manifest = _Manifest(
        format=FORMAT,
        name=dataset.name,
        sample=None if dataset.path else dataset.id,
        view=view,
        log=entries,
        findings=list(workspace.findings.named_in([view, *(entry.view for entry in entries)]).values()),
    )
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
        if dataset.path is not None:
            archive.write(dataset.path, DATA)


def is_project(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return MANIFEST in archive.namelist()
    except zipfile.BadZipFile, OSError:
        return False


def open_project(workspace: Workspace, path: Path) -> dict[str, Any]:
    """Adds the data set and any log entries that are not here yet. Returns the view."""
    try:
        with zipfile.ZipFile(path) as archive:
            check_size(max(member.file_size for member in archive.infolist()))
            need(PARSED_BYTES * archive.getinfo(MANIFEST).file_size, "Reading the project's log")
            with archive.open(MANIFEST) as stream:
                manifest = _Manifest.model_validate(_upgraded(json.loads(stream.read(LARGEST_MANIFEST))))
            for view in (manifest.view, *(entry.view for entry in manifest.log)):
                View.model_validate(view)
            if manifest.sample in SAMPLES:
                dataset_id = str(manifest.sample)
            else:
                with archive.open(DATA) as stream:
                    workspace.log.adopt(dataset := workspace.datasets.upload(manifest.name, stream))
                dataset_id = dataset.id
    except InputError:
        raise
    except zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError:
        raise InputError("The project file is damaged.") from None
    for finding in manifest.findings:
        workspace.findings.keep(finding)
    workspace.log.merge(dataset_id, [entry.model_dump() for entry in manifest.log])
    return view_of(manifest.view, dataset_id)


def _upgraded(manifest: dict[str, Any]) -> dict[str, Any]:
    if manifest["format"] > FORMAT:
        raise InputError("This project was saved by a newer Gaussian Windows. Upgrade to open it.")
    if manifest["format"] == 1:  # an entry had one note, with no author of its own
        for entry in manifest["log"]:
            entry["notes"] = [entry | {"text": entry["note"]}] if entry["note"] else []
    return manifest
