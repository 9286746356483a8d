"""Flow and mass cytometry files, through FlowIO."""

from pathlib import Path

import numpy as np
import pandas as pd

from gw_app.files.reading import reading
from gw_app.tables.limits import check_shape, need_to_read

COMPENSATED_ROWS = 2**14  # at once, so that no second copy of the events is made


def read_fcs(path: Path, notes: list[str]) -> pd.DataFrame:
    """Events on their linear scale, compensated with the file's own matrix, under their markers' names."""
    with reading("FCS"):
        from flowio import FlowData

        head = FlowData(str(path), only_text=True)
        check_shape(head.event_count, head.channel_count)
        widths = {head.text.get(f"p{n + 1}b") for n in range(head.channel_count)}
        # FlowIO unpacks values of unequal widths into a Python list, and masks integers through three more copies.
        stored = path.stat().st_size * (5 if head.data_type.lower() == "i" else 2)
        need_to_read(stored + head.event_count * (head.channel_count * (8 if len(widths) == 1 else 48) + 24))
        flow = FlowData(str(path))
        events, channels = flow.as_array(), list(flow.pnn_labels)
        if spill := flow.text.get("spillover") or flow.text.get("spill"):
            count, *parts = (part.strip() for part in spill.split(","))
            spilled = [channels.index(name) if name in channels else int(name) - 1 for name in parts[: int(count)]]
            matrix = np.array(parts[int(count) :], float).reshape(len(spilled), len(spilled))
            if not np.array_equal(matrix, np.eye(len(spilled))):
                for run in np.array_split(events, 1 + len(events) // COMPENSATED_ROWS):
                    run[:, spilled] = np.linalg.solve(matrix.T, run[:, spilled].T).T
                notes.append(f"Compensated {len(spilled)} channels with the file's spillover matrix.")
        markers = [marker.strip() for marker in flow.pns_labels]
    names = [
        channel
        if not marker or channel.lower() == "time"
        else marker
        if markers.count(marker) == 1
        else f"{marker} ({channel})"
        for channel, marker in zip(channels, markers, strict=True)
    ]
    return pd.DataFrame(events, columns=names, copy=False)
