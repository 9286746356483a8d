"""What an operator can set, through the environment."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_path

from gw_app.common.errors import InputError
from gw_app.common.memory import GB, memory_limit
from gw_app.lab import uploads
from gw_app.lab.database import STORE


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
        def gigabytes(name: str, default: int) -> int:
            try:
                size = int(float(os.environ.get(name) or default / GB) * GB)
            except ValueError, OverflowError:
                size = 0
            if size <= 0:
                raise InputError(f"{name} must be a number of gigabytes above zero.")
            return size

        folder, prefix = os.environ.get("GW_DATA"), os.environ.get("GW_URL_PREFIX", "").strip("/")
        if folder and not Path(folder).is_dir():
            raise InputError(f"GW_DATA names {folder}, which is not a folder.")
        return cls(
            home=Path(os.environ.get("GW_HOME") or user_data_path("gaussian-windows", appauthor=False)).expanduser(),
            data_folder=Path(folder).resolve() if folder else None,
            memory=gigabytes("GW_MEMORY_GB", memory_limit() // 2),
            quota=gigabytes("GW_QUOTA_GB", cls.quota),
            prefix=f"/{prefix}" if prefix else "",
            behind_proxy=os.environ.get("GW_BEHIND_PROXY", "").lower() in ("1", "true", "yes"),
            url=os.environ.get("GW_URL", "").rstrip("/") or None,
            scheduler=os.environ.get("GW_SCHEDULER") or None,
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
