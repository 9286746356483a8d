"""A frame: everything that a tab shows for one state of the page."""

import json
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

import numpy as np
from flask import Response
from pydantic import BaseModel

from gw_app.state.page import Page, Part
from gw_app.web.ui.elements import Element
from gw_app.web.ui.figures import Figure
from gw_app.web.ui.pictures import Picture


@dataclass
class Frame:
    """Texts, panels, pictures and figures go to the elements with these ids."""

    text: dict[str, str] = field(default_factory=dict)
    panels: dict[str, list[Element]] = field(default_factory=dict)
    pictures: dict[str, Picture] = field(default_factory=dict)
    figures: dict[str, Figure | None] = field(default_factory=dict)
    controls: dict[tuple[str, int], Any] = field(default_factory=dict)  # by edit and index
    bands: list[tuple[float, float] | None] = field(default_factory=list)  # the window, on each column's histogram
    estimate: bool = False
    settled: Part | None = None  # the tab's state, with the choices that drawing it has made

    def packed(self, page: Page | None = None, **more: Any) -> bytes:
        """The length of a JSON header, the header, then the arrays that it points to. `page` is the state shown."""
        arrays = bytearray()

        def encode(value: Any) -> Any:
            if isinstance(value, BaseModel):
                return value.model_dump()
            if is_dataclass(value):
                return {part.name: getattr(value, part.name) for part in fields(value)}
            if not isinstance(value, np.ndarray):
                return value.item()
            kind = "Float32" if value.dtype.kind == "f" else "Uint8" if value.dtype == np.uint8 else "Uint32"
            start = len(arrays)
            arrays.extend((np.clip(value, -1e6, 1e6) if kind == "Float32" else value).astype(kind.lower()).tobytes())
            arrays.extend(bytes(-len(arrays) % 4))
            return {"$array": kind, "start": start, "length": value.size}

        content = {name: value for name, value in vars(self).items() if name != "settled"} | more
        content["controls"] = {f"{edit} {index}": value for (edit, index), value in self.controls.items()}
        content["page"] = page if page is None or self.settled is None else page.with_part(self.settled)
        header = json.dumps(content, default=encode, allow_nan=False).encode()
        header += b" " * (-len(header) % 4)
        return len(header).to_bytes(4, "little") + header + arrays

    def response(self, page: Page | None = None, **more: Any) -> Response:
        return Response(self.packed(page, **more), mimetype="application/octet-stream")
