"""The base of values that are checked on their way in from a page or a file."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    def but(self, **changes: Any) -> Self:
        return type(self)(**dict(self) | changes)
