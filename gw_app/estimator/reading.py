"""Everything that one window says."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from gw_app.common.arrays import Flags, Floats
from gw_app.common.display import card
from gw_app.common.errors import InputError
from gw_app.common.wording import counted, direction_name, figure, listed, with_error
from gw_app.estimator.fit import LocalFit
from gw_app.estimator.naming import Kind, Name, Verdict, name_shape, rows_needed
from gw_app.estimator.parts import Parting, find_parting
from gw_app.estimator.rows import Rows
from gw_app.estimator.sentence import sentence
from gw_app.estimator.sizing import ROUNDING_FLOOR
from gw_app.estimator.sums import WeightedSums
from gw_app.estimator.uncertainty import Influence, Misfit
from gw_app.estimator.window import Window, numbers

PILE_WORTH_A_WORD, PILE_PINS = 0.1, 0.5  # shares of the window's weight


@dataclass(frozen=True)
class Axis:
    """One local axis. Lengths along it are in standard deviations of the columns."""

    name: str
    direction: Floats  # in the data's units; one standard deviation long
    verdict: Verdict
    theta: float  # θ: the windowed rows' variance over the window's
    log_theta_se: float
    curvature: float  # λ = 1/θ - 1, in window widths; infinite where the window is unlimited
    curvature_se: float
    scale: float  # |λ|^(-1/2): a Gaussian's standard deviation, or a dip's like measure


@dataclass(frozen=True)
class PeakFit:
    """The Gaussian fitted to a peak."""

    covariance: Floats  # Σ̂
    log_height: float  # log â
    mass: float  # ĉ, a share of all rows; any background inflates it
    mass_se: float


@dataclass(frozen=True)
class ThinModel:
    """f(x) = h exp(r'x), which few rows can support. The constant model has r = 0."""

    log_density: float
    gradient: Floats


@dataclass(frozen=True, repr=False, eq=False)
class Reading:
    """What a window sees, as `Explorer.read` gives it. Each field is explained beside it, with Jaeckel's symbol.

    Attributes
    ----------
    kind : str
        peak, valley, saddle, bar, sheet, parts, slope, flat, edge, unresolved or empty.
    sentence : str
        The same in plain words.
    location, location_se : ndarray or None
        In the data's units, in the order of `columns`, as every array here is.

    Examples
    --------
    >>> import numpy as np, gw_app as gw
    >>> ex = gw.Explorer(np.random.default_rng(0).normal(size=(900, 2)))
    >>> reading = ex.read(gw.Window([0, 0], 1))
    >>> reading.kind, reading.dimension
    ('peak', 0)
    """

    window: Window
    columns: tuple[str, ...]
    weight_sum: float  # Σw
    n_eff: float  # (Σw)² / Σw²
    mean: Floats  # x̄_w
    covariance: Floats  # S_w, with denominator Σw
    B: Floats  # B̂ = S_w⁻¹ - V
    gradient: Floats  # r̂, of log f at the center
    log_density: float  # log ĥ, at the center
    kind: Kind
    sentence: str
    dimension: int  # directions in which the structure runs past the window
    location: Floats | None  # μ̂, or the nearest point of the center line or sheet
    parting: Parting | None  # of `parts`, and of a deep saddle: where they part, and a window on each
    notes: tuple[str, ...]
    name: Name
    fit: LocalFit  # the paper's model
    shape: Influence  # the model that was named, which leaves out columns with no local spread
    _whole: Influence
    _rows: Rows

    @cached_property
    def axes(self) -> tuple[Axis, ...]:
        """The local axes, from the one that fills the window most to the thinnest."""
        return _axes(self._rows, self.shape, self.name)

    @cached_property
    def gradient_se(self) -> Floats:
        """The standard error of `gradient`."""
        return self._whole.gradient_se()

    @cached_property
    def log_density_se(self) -> float:
        """The standard error of `log_density`."""
        return self._whole.log_density_se(self.fit.center)

    @cached_property
    def location_se(self) -> Floats | None:
        """The standard error of `location`, per column."""
        return None if self.name.curved is None else self.shape.location_se(self.name.curved)

    @cached_property
    def bell(self) -> PeakFit | None:
        """The Gaussian fitted to a peak, if the rows gather in every direction."""
        is_whole = self.kind == "peak" and "unresolved" not in self.name.verdicts and not self.too_few
        return _peak_fit(self.shape) if is_whole and (self.shape.fit.theta < 1).all() else None

    @cached_property
    def misfit(self) -> Misfit | None:
        """The clearest way in which the rows depart from the fit, if there is one."""
        return None if self.too_few else self.shape.misfit()

    def density(self, points: ArrayLike) -> Floats:
        """The fitted density f̂(x). Trust it inside the window only.

        Parameters
        ----------
        points : array, shape (columns,) or (n, columns)

        Returns
        -------
        float or ndarray

        Examples
        --------
        >>> import numpy as np, gw_app as gw
        >>> ex = gw.Explorer(np.random.default_rng(0).normal(size=(900, 2)))
        >>> reading = ex.read(gw.Window([0, 0], 1))
        >>> round(float(reading.density([0, 0])), 1)
        0.2
        """
        at = np.atleast_1d(numbers(points, "Points"))
        at = at[:, None] if len(self.columns) == 1 and at.ndim == 1 and len(at) > 1 else at
        if at.shape[-1] != len(self.columns):
            raise InputError(f"Each point needs {counted(len(self.columns), 'value')}, one per column in use.")
        return np.exp(self.fit.log_density(self.fit.sphered(at)))

    @property
    def too_few(self) -> bool:
        """Whether the window holds too few rows to fit a shape to."""
        return self.kind == "empty" or self.n_eff < rows_needed(len(self.name.verdicts))

    @cached_property
    def constant(self) -> ThinModel | None:
        """The paper's constant model. It needs a window that limits every direction."""
        root, sums = self.window.root, self.fit.sums
        if len(root) < len(self.columns):
            return None
        log_volume = len(root) * np.log(2 * np.pi) / 2 - np.linalg.slogdet(root)[1]
        return ThinModel(float(sums.log_weight_sum - np.log(sums.n_rows) - log_volume), np.zeros(len(root)))

    @cached_property
    def exponential(self) -> ThinModel | None:
        """The paper's exponential model, under the same condition."""
        if self.constant is None:
            return None
        gradient = self.window.V @ self.fit.sums.shift
        return ThinModel(self.constant.log_density - float(gradient @ self.fit.sums.shift) / 2, gradient)

    def _repr_html_(self) -> str:
        lines = ((a.name, a.verdict, with_error(a.curvature, a.curvature_se), figure(a.scale)) for a in self.axes)
        text = " ".join([self.sentence, f"From about {counted(self.n_eff, 'row')}.", *self.notes])
        return card(self.kind, text, ["axis", "verdict", "λ", "scale (sd)"], lines)

    def __repr__(self) -> str:
        return f"<Reading {self.kind}, {counted(self.n_eff, 'effective row')}: {self.sentence}>"


def read(rows: Rows, sums: WeightedSums) -> Reading:
    fit = LocalFit.of(rows, sums)
    whole = shape = Influence(fit)
    pinned, notes = _pinned_columns(rows, whole)
    if pinned.any() and (rows.free & ~pinned).any():
        shape = Influence(LocalFit.of(rows, sums, pinned))
    is_readable = bool((rows.free & ~pinned).any())
    parting = find_parting(rows, fit) if is_readable else None
    name = name_shape(rows, shape, piled=bool(notes), is_parted=parting is not None)
    if name.kind == "empty":
        notes, parting = [], None
    elif not is_readable:
        name = Name("unresolved", tuple("unresolved" for _ in name.verdicts), doubt="pinned")
    elif parting and not (name.kind in ("saddle", "valley") and parting.runs_along(shape.fit)):
        name = Name("parts", name.verdicts)
    return Reading(
        window=sums.window,
        columns=rows.names,
        weight_sum=float(np.exp(sums.log_weight_sum)),
        n_eff=sums.n_eff,
        mean=sums.mean,
        covariance=sums.covariance,
        B=fit.B,
        gradient=fit.gradient,
        log_density=float(fit.log_density(fit.center)),
        kind=name.kind,
        sentence=sentence(rows, shape.fit, name, parting),
        dimension=name.dimension,
        location=None if name.curved is None else shape.fit.point(shape.fit.stationary(name.curved)),
        parting=parting,
        notes=tuple(notes),
        name=name,
        fit=fit,
        shape=shape,
        _whole=whole,
        _rows=rows,
    )


def _pinned_columns(rows: Rows, influence: Influence) -> tuple[Flags, list[str]]:
    """Columns whose rounding or pile-up would pass for a ridge in this window, and a word on each."""
    pinned = rows.step * np.sqrt(np.diag(influence.fit.sums.window.V)) * ROUNDING_FLOOR > 1 + 1e-9
    notes = []
    if pinned.any():
        coarse = listed([rows.names[j] for j in np.flatnonzero(pinned)])
        notes.append(f"The window is narrower than the rounding of {coarse}, so the shape leaves that out.")
    for j, column in enumerate(rows.columns):
        for limit in column.piles:
            share = influence.weights @ (influence.points[:, j] == limit)
            if share > PILE_WORTH_A_WORD:
                pinned[j] |= share > PILE_PINS
                ending = ", so the shape leaves that column out." if share > PILE_PINS else "."
                notes.append(
                    f"{share:.0%} of the rows here pile up at {column.name}'s limit of {figure(limit)}{ending}"
                )
    return pinned, notes


def _axes(rows: Rows, shape: Influence, name: Name) -> tuple[Axis, ...]:
    fit = shape.fit
    standardized = fit.directions / rows.scale[:, None]
    lengths = np.linalg.norm(standardized, axis=0)
    with np.errstate(divide="ignore"):
        inverse, scales = 1 / fit.theta, lengths / np.sqrt(np.abs(1 - fit.theta))
    return tuple(
        Axis(
            name=direction_name(standardized[:, j], rows.names),
            direction=fit.directions[:, j] / lengths[j],
            verdict=verdict,
            theta=float(fit.theta[j]),
            log_theta_se=float(shape.log_theta_se[j]),
            curvature=float(inverse[j] - 1),
            curvature_se=float(inverse[j] * shape.log_theta_se[j]) if fit.theta[j] else 0.0,
            scale=float(scales[j]),
        )
        for j, verdict in enumerate(name.verdicts)
    )


def _peak_fit(shape: Influence) -> PeakFit:
    fit = shape.fit
    mass = float(np.exp(fit.log_mass()))
    return PeakFit(
        covariance=(fit.directions / (1 - fit.theta)) @ fit.directions.T,
        log_height=float(fit.log_density(fit.stationary(fit.theta < 1))),
        mass=mass,
        mass_se=mass * shape.log_mass_se(),
    )
