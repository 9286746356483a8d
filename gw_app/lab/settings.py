"""What an operator can set, through the environment."""

import os
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_path

from gw_app.errors import InputError
from gw_app.tables.limits import memory_limit

GB = 2**30


@dataclass(frozen=True)
class Settings:
    home: Path  # GW_HOME: stored work
    data_folder: Path | None = None  # GW_DATA: read-only files that every member may open
    memory: int = 4 * GB  # GW_MEMORY_GB: for open tables
    quota: int = 20 * GB  # GW_QUOTA_GB: each member's uploads
    prefix: str = ""  # GW_URL_PREFIX
    behind_proxy: bool = False  # GW_BEHIND_PROXY: trust one proxy's X-Forwarded headers
    scheduler: str | None = None  # GW_SCHEDULER: a Dask cluster that reads Parquet too large for memory

    @classmethod
    def from_environment(cls) -> "Settings":
        def gigabytes(name: str, default: int) -> int:
            try:
                size = int(float(os.environ.get(name) or default / GB) * GB)
            except (ValueError, OverflowError):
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
            scheduler=os.environ.get("GW_SCHEDULER") or None,
        )
