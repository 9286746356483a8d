"""What each control, button and gesture does to the view."""

from collections.abc import Sequence

import numpy as np

from gw_app.common.errors import InputError
from gw_app.estimator.moves import fitted_window, next_center
from gw_app.estimator.window import Window
from gw_app.explorer import Explorer
from gw_app.web.tabs.explore.controls import STEPS, center_range, fade_at, overall_size, width_at
from gw_app.web.tabs.explore.planes import as_plane, held_plane
from gw_app.web.tabs.explore.view import WIDTH_RANGE, View
from gw_app.web.ui.controls import Edit, typed_number

CLOSER = 0.6  # "look closer" narrows the window by this factor
STEP = 0.5  # window widths
STRONGEST_TILT = 0.98
_IN_THE_PLOT = {"move", "tilt", "zoom", "box", "mirror", "fade", "color"}  # these keep the plane still
_JUMPS = {"plane", "axis", "unzoom", "everything", "go", "closer", "fit"}  # these end a zoom


def apply(edit: Edit, view: View, explorer: Explorer) -> View:
    if view.held and edit.name not in _IN_THE_PLOT and (edit.name in _JUMPS or not view.held.lasting):
        view = view.but(held=None)
    try:
        return _change_window(edit, view, explorer) or _change_picture(edit, view, explorer)
    except (TypeError, IndexError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{edit.value!r} is not a value for {edit.name}.") from None


def _change_window(edit: Edit, view: View, explorer: Explorer) -> View | None:
    rows, j, value = explorer.rows, edit.index, edit.value
    match edit.name:
        case "center":
            low, high = center_range(rows)
            return view.but(center=_replaced(view.center, j, low[j] + (high[j] - low[j]) * value / STEPS))
        case "typed-center":
            return view.but(center=_replaced(view.center, j, _typed(value, rows.names[j], infinite=False)))
        case "width" | "typed-width":
            width = (
                width_at(value) * rows.scale[j] if edit.name == "width" else _typed(value, rows.names[j], infinite=True)
            )
            if not width > 0:
                raise InputError(f"The width for {rows.names[j]} must be above zero.")
            widths = view.width if np.isinf(width) else _replaced(view.width, j, width)
            return view.but(width=widths, ignored=_replaced(view.ignored, j, bool(np.isinf(width))))
        case "ignore":
            return view.but(ignored=_replaced(view.ignored, j, bool(value)))
        case "size":
            return _resized(view, explorer, width_at(value) / overall_size(view, rows))
        case "grow":
            return _resized(view, explorer, float(np.exp(np.clip(value, -5, 5))))
        case "everything":
            return view.but(ignored=[not all(view.ignored)] * rows.p)
        case "move":
            held = held_plane(view, explorer)
            plane = as_plane(held, explorer)
            step = (value - plane.place(np.array(view.center))) * plane.span
            return view.but(center=(view.center + step @ plane.directions).tolist(), held=held)
        case "tilt":
            return _tilted(view, explorer, float(np.clip(value / 100, -STRONGEST_TILT, STRONGEST_TILT)))
        case "step":
            axes = explorer.read(view.window()).axes
            axis = axes[min(view.stride, len(axes) - 1)]
            length = np.sqrt(view.window().squared_distance(view.center + axis.direction)) or 1 / axis.scale
            return view.but(center=(view.center + STEP * value * axis.direction / length).tolist())
        case "upright":
            return view.but(tilt=None)
        case "fit":
            return view.showing(fitted_window(explorer.read(view.window()), rows), explorer)
        case "go" | "closer":
            moved = view.but(center=next_center(explorer.read(view.window())).tolist())
            return moved if edit.name == "go" else _resized(moved, explorer, CLOSER)
    return None


def _change_picture(edit: Edit, view: View, explorer: Explorer) -> View:
    j, value = edit.index, edit.value
    match edit.name:
        case "plane":
            return view.but(plane=value, x=0, y=1, mirrored=(False, False))
        case "axis":
            pair, value = [view.x, view.y], int(value)
            pair = pair[::-1] if value == pair[1 - j] else _replaced(pair, j, value)
            return view.but(x=pair[0], y=pair[1])
        case "mirror":
            held = view.held and view.held.but(box=_replaced(view.held.box, j, view.held.box[j][::-1]))
            return view.but(mirrored=_replaced(view.mirrored, j, not view.mirrored[j]), held=held)
        case "stride":
            return view.but(stride=value)
        case "fade":
            return view.but(fade=fade_at(value))
        case "color":
            return view.but(color=value)
        case "zoom" | "box":
            held = held_plane(view, explorer)
            plane = as_plane(held, explorer)
            if edit.name == "zoom":
                center = plane.place(np.array(view.center))[:, None]
                value = center + ([0, 1] - center) * np.exp(np.clip(value, -5, 5))
            box = plane.box[:, :1] + plane.span[:, None] * np.sort(value)
            if (np.abs(box[:, 1] - box[:, 0]) <= 1e-9 * np.abs(box).max(1)).any():
                raise InputError("That is as far as the plot can zoom.")
            return view.but(held=held.but(box=box.tolist(), lasting=True))
        case "unzoom":
            return view
    raise InputError(f"There is no control named {edit.name!r}.")


def _replaced[Item](items: Sequence[Item], index: int, item: Item) -> list[Item]:
    changed = list(items)
    changed[index] = item
    return changed


def _typed(text: str, column: str, infinite: bool) -> float:
    number = typed_number(text, column)
    if number is None or np.isnan(number) or (np.isinf(number) and not infinite):
        raise InputError(f"The value for {column} must be a finite number.")
    return number


def _resized(view: View, explorer: Explorer, factor: float) -> View:
    size = overall_size(view, explorer.rows)
    width = np.array(view.width) * np.clip(size * factor, *WIDTH_RANGE) / size
    return view.but(width=width.tolist(), ignored=[False] * len(width) if all(view.ignored) else view.ignored)


def _tilted(view: View, explorer: Explorer, correlation: float) -> View:
    """Shear the window within the plane, keeping its outline's width and height."""
    held = held_plane(view, explorer)
    plane, root = as_plane(held, explorer), view.window().root
    section = root @ plane.directions.T
    lengths = np.linalg.norm(section, axis=0)
    if not lengths.all() or np.linalg.matrix_rank(section / lengths) < 2:
        raise InputError("Tilting needs a window with a width along both axes of the plot.")
    extent = np.sqrt(np.diag(np.linalg.inv(section.T @ section)))
    wanted = np.linalg.inv([[1, correlation], [correlation, 1]]) / np.outer(extent, extent)
    shear = np.linalg.solve(np.linalg.cholesky(section.T @ section).T, np.linalg.cholesky(wanted).T)
    sheared = (root + section @ (shear - np.eye(2)) @ plane.coordinates) * ~np.array(view.ignored)
    return view.showing(Window.from_root(view.center, sheared), explorer).but(held=held)
