"""What each control and gesture of Explore does to the window and its picture."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Annotated, Any, Literal, Protocol

import numpy as np
from pydantic import Field, NonNegativeInt

from gw_app.common.errors import InputError
from gw_app.estimator.moves import NARROWER, fitted_window, moves, next_center
from gw_app.estimator.window import Window
from gw_app.explorer import Explorer
from gw_app.state.controls import Position, center_range, fade_at, overall_size, share_at, tilted_pair, width_at
from gw_app.state.edits import Edits, Motion, typed_number
from gw_app.state.planes import as_plane, held_plane
from gw_app.state.view import WIDTH_RANGE, PlaneKind, View

type Side = Literal[0, 1]
type Place = tuple[float, float]  # in shares of the plot

STEP = 0.5  # window widths
FARTHEST = 1e30  # standard deviations; a typed value past this, or a width under its inverse, would overflow

EDITS = Edits()


class OnView(Protocol):
    @property
    def view(self) -> View: ...
    @property
    def explorer(self) -> Explorer: ...


def _edit(motion: Motion = "press", plane: Literal["holds", "follows", "resets"] = "follows") -> Callable[..., Any]:
    """Work in the plot holds its plane still. Other edits let it follow the window, and jumps end a zoom too."""

    def register(change: Callable[..., View]) -> Callable[..., View]:
        @wraps(change)
        def on_context(on: OnView, **arguments: Any) -> View:
            view = on.view
            if view.held and (plane == "resets" or (plane == "follows" and not view.held.lasting)):
                view = view.but(held=None)
            return change(view, on.explorer, **arguments)

        EDITS.add(motion)(on_context)
        return change

    return register


def _replaced[Item](items: Sequence[Item], index: int, item: Item) -> list[Item]:
    return [*items[:index], item, *items[index + 1 :]]


def _column(view: View, index: int) -> int:
    if not 0 <= index < len(view.center):
        raise InputError("There is no such column.", "request")
    return index


@_edit("slide")
def center(view: View, explorer: Explorer, index: int, value: Position) -> View:
    low, high = (ends[_column(view, index)] for ends in center_range(explorer.rows))
    return view.but(center=_replaced(view.center, index, low + (high - low) * share_at(value)))


@_edit()
def typed_center(view: View, explorer: Explorer, index: int, value: str) -> View:
    number = typed_number(value, name := explorer.rows.names[_column(view, index)])
    if number is not None and name in explorer.rescaled:
        number = float(explorer.rescaled[name].forward(number))
    if number is None or not abs(number - explorer.rows.median[index]) < FARTHEST * explorer.rows.scale[index]:
        raise InputError(f"The value for {name} must be a finite number, and not so far from the rows.")
    return view.but(center=_replaced(view.center, index, number))


@_edit("slide")
def width(view: View, explorer: Explorer, index: int, value: Position) -> View:
    widths = _replaced(view.width, index, width_at(value) * explorer.rows.scale[_column(view, index)])
    return ignore(view.but(width=widths), explorer, index, False)


@_edit()
def typed_width(view: View, explorer: Explorer, index: int, value: str) -> View:
    number = typed_number(value, name := explorer.rows.names[_column(view, index)])
    if number is None or not number > 0:
        raise InputError(f"The width for {name} must be above zero.")
    if number < explorer.rows.scale[index] / FARTHEST:
        raise InputError(f"That width for {name} is too narrow to compute with.")
    if number > explorer.rows.scale[index] * FARTHEST:
        return ignore(view, explorer, index, True)
    return ignore(view.but(width=_replaced(view.width, index, number)), explorer, index, False)


@_edit()
def ignore(view: View, explorer: Explorer, index: int, value: bool) -> View:
    return view.but(ignored=_replaced(view.ignoring, _column(view, index), value), everything=False)


@_edit(plane="resets")
def everything(view: View, explorer: Explorer) -> View:
    return _back_to_the_window(view) if all(view.ignoring) else view.but(everything=True)


def _back_to_the_window(view: View) -> View:
    return view.but(everything=False, ignored=[False] * len(view.width) if all(view.ignored) else view.ignored)


@_edit("slide")
def size(view: View, explorer: Explorer, value: Position) -> View:
    return _resized(view, explorer, width_at(value) / overall_size(view, explorer.rows))


@_edit("wheel")
def grow(view: View, explorer: Explorer, value: float) -> View:
    return _resized(view, explorer, float(np.exp(np.clip(value, -5, 5))))


def _resized(view: View, explorer: Explorer, factor: float) -> View:
    size = overall_size(view, explorer.rows)
    widths = np.array(view.width) * np.clip(size * factor, *WIDTH_RANGE) / size
    return _back_to_the_window(view).but(width=widths.tolist())


@_edit("slide", "holds")
def move(view: View, explorer: Explorer, value: Place) -> View:
    plane = as_plane(held := held_plane(view, explorer), explorer)
    step = (value - plane.place(np.array(view.center))) * plane.span
    return view.but(center=(view.center + step @ plane.directions).tolist(), held=held)


@_edit("slide", "holds")
def tilt(view: View, explorer: Explorer, value: Annotated[float, Field(gt=-100, lt=100)]) -> View:
    """Shears the window along two columns, keeping the width and height of its outline there."""
    held, root = held_plane(view, explorer), view.window().root
    if (pair := tilted_pair(view, explorer.rows, held)) is None:
        raise InputError("Tilting needs a window with a width along two columns.")
    section, correlation = root[:, pair], value / 100
    lengths = np.linalg.norm(section, axis=0)
    inner = (section / lengths).T @ (section / lengths)
    extent = np.sqrt(np.diag(np.linalg.inv(inner)))
    wanted = np.linalg.inv([[1, correlation], [correlation, 1]]) / np.outer(extent, extent)
    sheared = root.copy()
    sheared[:, pair] = (
        section / lengths @ np.linalg.solve(np.linalg.cholesky(inner).T, np.linalg.cholesky(wanted).T) * lengths
    )
    return view.showing(Window.from_root(view.center, sheared), explorer).but(held=held, tilted=pair)


@_edit()
def upright(view: View, explorer: Explorer) -> View:
    return view.but(tilt=None)


@_edit()
def step(view: View, explorer: Explorer, value: Literal[-1, 1]) -> View:
    axes = explorer.read(view.window()).axes
    axis = axes[min(view.stride, len(axes) - 1)]
    length = np.sqrt(view.window().squared_distance(view.center + axis.direction)) or 1 / axis.scale
    return view.but(center=(view.center + STEP * value * axis.direction / length).tolist())


@_edit(plane="resets")
def fit(view: View, explorer: Explorer) -> View:
    return view.showing(fitted_window(explorer.read(view.window()), explorer.rows), explorer)


@_edit(plane="resets")
def go(view: View, explorer: Explorer, index: NonNegativeInt = 0) -> View:
    """A second click may come after the moves have changed, and then takes the last."""
    if not (offered := moves(explorer.read(view.window()), explorer.rows)):
        return view
    window = offered[min(index, len(offered) - 1)].window()
    same_shape = np.array_equal(window.root, view.window().root)
    return view.but(center=window.center.tolist()) if same_shape else view.showing(window, explorer)


@_edit(plane="resets")
def closer(view: View, explorer: Explorer) -> View:
    return _resized(view.but(center=next_center(explorer.read(view.window())).tolist()), explorer, NARROWER)


@_edit(plane="resets")
def plane(view: View, explorer: Explorer, value: PlaneKind) -> View:
    return view.but(plane=value, x=0, y=1, mirrored=(False, False))


@_edit(plane="resets")
def axis(view: View, explorer: Explorer, index: Side, value: NonNegativeInt) -> View:
    pair = [view.x, view.y]
    x, y = pair[::-1] if value == pair[1 - index] else _replaced(pair, index, value)
    return view.but(x=x, y=y)


@_edit(plane="holds")
def mirror(view: View, explorer: Explorer, index: Side) -> View:
    held = view.held and view.held.but(box=_replaced(view.held.box, index, view.held.box[index][::-1]))
    return view.but(mirrored=_replaced(view.mirrored, index, not view.mirrored[index]), held=held)


@_edit()
def stride(view: View, explorer: Explorer, value: NonNegativeInt) -> View:
    return view.but(stride=value)


@_edit("slide", "holds")
def fade(view: View, explorer: Explorer, value: Position) -> View:
    return view.but(fade=fade_at(value))


@_edit(plane="holds")
def color(view: View, explorer: Explorer, value: str) -> View:
    return view.but(color=value)


@_edit("wheel", "holds")
def zoom(view: View, explorer: Explorer, value: float) -> View:
    middle = as_plane(held_plane(view, explorer), explorer).place(np.array(view.center))[:, None]
    return box(view, explorer, middle + ([0, 1] - middle) * np.exp(np.clip(value, -5, 5)))


@_edit(plane="holds")
def box(view: View, explorer: Explorer, value: tuple[Place, Place]) -> View:
    shown = as_plane(held := held_plane(view, explorer), explorer)
    ends = shown.box[:, :1] + shown.span[:, None] * np.sort(value)
    spans = np.abs(ends[:, 1] - ends[:, 0])
    if (spans <= 1e-9 * np.abs(ends).max(1)).any() or (
        spans > FARTHEST * (1 + np.abs(shown.coordinates) @ explorer.rows.scale)
    ).any():
        raise InputError("That is as far as the plot can zoom.")
    return view.but(held=held.but(box=ends.tolist(), lasting=True))


@_edit(plane="resets")
def unzoom(view: View, explorer: Explorer) -> View:
    return view
