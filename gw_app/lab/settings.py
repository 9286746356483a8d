"""What an operator can set, through the environment."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_path
from pydantic import DirectoryPath, PositiveFloat, ValidationError

from gw_app.common.errors import InputError
from gw_app.common.frozen import Frozen
from gw_app.common.memory import GB, memory_limit
from gw_app.lab import uploads
from gw_app.lab.database import STORE


class _Environment(Frozen):
    GW_HOME: Path | None = None
    GW_DATA: DirectoryPath | None = None
    GW_MEMORY_GB: PositiveFloat | None = None
    GW_QUOTA_GB: PositiveFloat | None = None
    GW_URL_PREFIX: str = ""
    GW_BEHIND_PROXY: bool = False
    GW_URL: str = ""
    GW_SCHEDULER: str | None = None


@dataclass(frozen=True)
class Settings:
    home: Path  # GW_HOME: stored work
    data_folder: Path | None = None  # GW_DATA: read-only files that every member may open
    memory: int = 4 * GB  # GW_MEMORY_GB: for tables, results and the work on them
    quota: int = 20 * GB  # GW_QUOTA_GB: each member's uploads
    prefix: str = ""  # GW_URL_PREFIX
    behind_proxy: bool = False  # GW_BEHIND_PROXY: trust one proxy's X-Forwarded headers
    url: str | None = None  # GW_URL: where members reach the proxy, without the prefix
    scheduler: str | None = None  # GW_SCHEDULER: a Dask cluster that reads Parquet too large for memory

    @classmethod
    def from_environment(cls) -> Settings:
        try:
            given = _Environment.model_validate({name: value for name, value in os.environ.items() if value})
        except ValidationError as error:
            name = str((first := error.errors()[0])["loc"][0])
            raise InputError(f"{name} cannot be {first['input']!r}. {first['msg']}.") from None
        prefix = given.GW_URL_PREFIX.strip("/")
        return cls(
            home=(given.GW_HOME or user_data_path("gaussian-windows", appauthor=False)).expanduser(),
            data_folder=given.GW_DATA and given.GW_DATA.resolve(),
            memory=int(given.GW_MEMORY_GB * GB) if given.GW_MEMORY_GB else memory_limit() // 2,
            quota=int(given.GW_QUOTA_GB * GB) if given.GW_QUOTA_GB else cls.quota,
            prefix=f"/{prefix}" if prefix else "",
            behind_proxy=given.GW_BEHIND_PROXY,
            url=given.GW_URL.rstrip("/") or None,
            scheduler=given.GW_SCHEDULER,
        )


def make_home(home: Path) -> None:
    """Keeps the stored work from the machine's other users, even in a folder that they can read."""
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (home / uploads.FOLDER).mkdir(mode=0o700, exist_ok=True)
        if not (home / STORE).exists():
            (home / STORE).touch(0o600)
        for path, mode in ((home / uploads.FOLDER, 0o700), (home / STORE, 0o600)):
            with suppress(PermissionError):  # some mounted volumes have fixed modes
                path.chmod(mode)
    except OSError as error:
        raise InputError(f"Cannot store work in {home}: {error.strerror}. Set GW_HOME to another folder.") from None
