"""The one front door: the page, the command line and Python all come through here."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, lru_cache, partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gw_app.common import needs
from gw_app.common.errors import InputError
from gw_app.common.progress import Progress, silent
from gw_app.common.threads import one_blas_thread
from gw_app.common.wording import listed
from gw_app.comparison.windows import Comparison, Share
from gw_app.estimator.plane import Plane, PlaneView, view_and_sum, view_plane
from gw_app.estimator.reading import Reading, read
from gw_app.estimator.rows import Rows
from gw_app.estimator.sizing import window_holding
from gw_app.estimator.sums import SumsCache
from gw_app.estimator.window import Window
from gw_app.features.describe import describe_survey
from gw_app.features.feature import Feature
from gw_app.files.opening import Table, as_table
from gw_app.follow.climb import climb
from gw_app.follow.fine import FineStructure, fine_structure
from gw_app.follow.stability import Stability, stability
from gw_app.follow.trace import trace
from gw_app.holes.find import find_holes
from gw_app.mixture.members import Membership
from gw_app.mixture.strays import strangeness
from gw_app.mixture.study import Study
from gw_app.sections.components import Components, find_components
from gw_app.sections.density import Density
from gw_app.sections.revealing import RevealingSlice, revealing_slices
from gw_app.survey.candidates import hunted_rows
from gw_app.survey.clustering import check_groups
from gw_app.survey.listing import survey
from gw_app.tables.blocks import BlockTable, in_memory
from gw_app.tables.columns import column_name, find_column, select
from gw_app.tables.in_use import BlocksInUse, InUse
from gw_app.tables.labels import Groups, could_be_label, rows_of_group
from gw_app.tables.limits import bytes_in

FEWEST_IN_CLASS = 10
MOST_IN_DENSITY = 10**6  # rows, drawn at random; ten times as many would narrow the kernels by only a quarter
FRAME_WORK = 10**8  # rows × columns × (columns + 25) that take about 3 ms of a frame, on two cores
FEWEST_THINNED = 5000


class Explorer:
    """A table, ready to be looked at through windows.

    `table` is a DataFrame, a Dask frame, a 2-D array or a file's path. `columns` defaults to every usable
    numeric column. `label` names a column of groups, and `id` one that identifies rows.

    >>> rows = np.random.default_rng(0).normal([5, 0], [1, 20], (2000, 2))
    >>> Explorer(rows).read(Window([5, 0], [1, 20])).kind
    'peak'
    """

    @one_blas_thread()
    def __init__(
        self,
        table: Table,
        columns: Sequence[Hashable] | None = None,
        label: Hashable | None = None,
        id: Hashable | None = None,
        seed: int = 0,
    ) -> None:
        wanted = None if columns is None else [columns] if isinstance(columns, str) else list(columns)
        source = as_table(
            table, lambda names: [*wanted, *(n for n in (label, id) if n is not None)] if wanted else names
        )
        self.table = in_memory(source)
        self.label, self.id = (None if name is None else find_column(self.table, name) for name in (label, id))
        self.seed = seed
        head = source.head if isinstance(source, BlockTable) and source.share < 1 else None
        selection = select(self.table, wanted, [name for name in (self.label, self.id) if name is not None], head=head)
        self.columns = selection.columns
        needs.OPENING.state(len(self.table), len(self.columns), selection.copied)
        rows = Rows(selection.values, [column_name(name) for name in self.columns])
        positions = rows.order
        if rows.n < len(self.table):
            positions = np.flatnonzero(selection.complete)[slice(None) if positions is None else positions]
        held = InUse(self.table, rows, positions)
        self.notes = [*self.table.attrs.get("notes", []), *selection.notes]
        if isinstance(source, BlockTable):
            self._use(held, blocks := BlocksInUse(source, self.columns, rows))
            rows.total = self.n_rows
            self.notes += blocks.notes + _sample_notes(rows)
        else:
            self._use(held, held)
            self.notes += selection.row_notes
        self.notes += _rank_notes(rows)

    def _use(self, held: InUse, whole: InUse | BlocksInUse) -> None:
        """`held` is in memory, and `whole` is all rows. They differ only for a table in blocks."""
        self.held, self.whole = held, whole
        self.rows, self.n_rows = held.rows, whole.rows.n
        self.sums = SumsCache(whole.rows)
        self._surveyed: list[Feature] | None = None
        self._components: dict[Hashable, Components] = {}
        self._readings = _recent_readings(self.rows, self.sums)

    @property
    def in_blocks(self) -> bool:
        """Whether the table is outside memory. Then `table` is a random sample of it."""
        return self.whole is not self.held

    @cached_property
    def thinned(self) -> Explorer | None:
        """A random sample of the rows, few enough for a window to follow the mouse. None if all of them are."""
        count = max(FEWEST_THINNED, int(FRAME_WORK / (self.rows.p * (self.rows.p + 25))))
        if self.rows.n < 3 * count and not self.in_blocks:
            return None
        needs.THINNING.state(min(count, self.rows.n), self.rows.p)
        few, some = object.__new__(Explorer), self.rows.stratified_sample(count)
        vars(few).update({name: getattr(self, name) for name in ("table", "columns", "label", "id", "seed", "notes")})
        few._use(held := self.held.subset(some), held)
        few.labels = {name: Groups(groups.names, groups.codes[some]) for name, groups in self.labels.items()}
        return few

    @one_blas_thread()
    def window_at(self, center: ArrayLike, n_eff: float = 200) -> Window:
        """A window at `center` that holds this effective number of rows, equally wide in each column's spread."""
        return window_holding(self.whole.rows, self._own(Window(center, np.inf)).center, n_eff)

    @one_blas_thread()
    def read(self, window: Window) -> Reading:
        """What lies in the window, and how sure that is."""
        return self._readings(self._own(window))

    @one_blas_thread()
    def view_plane(self, plane: Plane, slab: Window, window: Window) -> PlaneView:
        """The rows on a plane. The same pass sums `window`, so that reading it needs no other."""
        if self.sums.known(window):
            return view_plane(self.whole.rows, plane, slab)
        seen, sums = view_and_sum(self.whole.rows, plane, slab, window)
        self.sums.keep(sums)
        return seen

    @one_blas_thread()
    def weights(self, window: Window, lazy: bool = False) -> pd.Series:
        """w(x) for each row of the table, or NaN if it was left out. With `lazy`, as a Dask Series."""
        self.whole.rows.check(window := self._own(window))
        return self.whole.series(partial(Rows.weights, window=window), "weight", self.id, lazy)

    @one_blas_thread()
    def climb(self, window: Window, progress: Progress = silent) -> Feature:
        """The peak, saddle or valley that the window leads to."""
        self._need(needs.FOLLOWING)
        return climb(self.study, self._own(window), progress)

    @one_blas_thread()
    def trace(self, window: Window, progress: Progress = silent) -> Feature:
        """The bar or sheet through the window, followed out."""
        self._need(needs.FOLLOWING)
        return trace(self.study, self._own(window), progress)

    @one_blas_thread()
    def survey(self, progress: Progress = silent) -> list[Feature]:
        """Peaks, bars and sheets, most notable first, then the saddles between the peaks."""
        if self._surveyed is None:
            needs.SURVEY.state(hunted_rows(self.rows.n, self.rows.p), self.rows.p)
            self._surveyed = survey(self.study, progress)
        return list(self._surveyed)

    @one_blas_thread()
    def fine_structure(self, window: Window) -> FineStructure:
        """Where smaller windows disagree with this window's fit."""
        self._need(needs.CLOSER_LOOK)
        return fine_structure(self.read(window), self.study.rng(6))

    @one_blas_thread()
    def stability(self, window: Window, progress: Progress = silent) -> Stability:
        """The names that nearby windows of other sizes give."""
        self._need(needs.CLOSER_LOOK)
        return stability(self.study, self._own(window), progress)

    @one_blas_thread()
    def check_clustering(self, label: Hashable | None = None, progress: Progress = silent) -> pd.DataFrame:
        """Of each group: is it one peak, several, a bar, or part of its neighbor?"""
        groups = self.groups(label)
        self._need(needs.CHECK)
        verdicts = check_groups(self.study, groups.codes, groups.labelled, progress)
        table = pd.DataFrame(verdicts, pd.Index(groups.labelled, name="group"))
        return table.assign(rows=table["rows"] * self.n_rows // self.rows.n)

    def makeup(self, feature: Feature, label: Hashable | None = None) -> pd.DataFrame:
        """How many of a feature's rows each group holds, and what share that is of the feature and of the group."""
        groups = self.groups(label)
        rows = np.bincount(groups.codes, self._membership(feature).of_all(self.rows), len(groups.names))
        shares = {
            "rows": rows * self.n_rows / self.rows.n,
            "of feature": rows / max(rows.sum(), 1e-300),
            "of group": rows / groups.sizes,
        }
        return pd.DataFrame(shares, pd.Index(groups.names, name="group")).sort_values("rows", ascending=False)

    def groups(self, label: Hashable | None = None) -> Groups:
        """The groups of this column, or by default of `self.label`, over the rows in use."""
        if not isinstance(label, Hashable):
            raise InputError("A label is the name of a column. Put these groups in the table, and name that column.")
        name = self.label if label is None else find_column(self.table, label)
        if name is None:
            raise InputError("This needs a label: name the column that holds each row's group.")
        if str(name) not in self.labels:
            raise InputError(f"{name} cannot be a label: it has a single value, or too many different ones.")
        return self.labels[str(name)]

    @one_blas_thread()
    def find_holes(
        self,
        near: Window | None = None,
        alpha: float | None = None,
        n_w: float | None = None,
        progress: Progress = silent,
    ) -> list[Feature]:
        """Holes and gaps, everywhere or only `near` a window. `alpha` and `n_w` are Smith's settings."""
        self._need(needs.HOLES)
        return find_holes(self.study, None if near is None else self._own(near), alpha, n_w, progress)

    @one_blas_thread()
    def components(self, label: Hashable | None = None) -> Components:
        """Principal components of all rows, pooled within the label's classes, and of each class."""
        name = self.label if label is None else label
        if name not in self._components:
            groups = None if name is None else self.groups(name)
            self._need(needs.COMPONENTS)
            self._components[name] = find_components(
                self.rows, groups.codes if groups else None, groups.labelled if groups else ["all rows"]
            )
        return self._components[name]

    @one_blas_thread()
    def density(
        self,
        group: Hashable | None = None,
        components: int = 5,
        label: Hashable | None = None,
        shared_axes: bool = False,
    ) -> Density:
        """The kernel density of one class, or of all rows, on its leading components.

        With `shared_axes` the components are those of all rows, so that classes can be compared.
        """
        if not isinstance(components, int | np.integer) or components < 1:
            raise InputError("The number of components must be a whole number, 1 or more.")
        positions, basis = np.arange(self.rows.n), self.components(label).overall
        if group is not None:
            groups = self.groups(label)
            code = groups.code_of(group)
            positions, name = np.flatnonzero(groups.codes == code), groups.names[code]
            if name not in self.drawable_groups(label):
                raise InputError(
                    f"Class {name!r} has too few distinct rows for a density, which needs {FEWEST_IN_CLASS}."
                )
            basis = basis if shared_axes else self.components(label).classes[name]
        elif self.n_rows < FEWEST_IN_CLASS:
            raise InputError(f"A density needs {FEWEST_IN_CLASS} rows, and there are {self.n_rows}.")
        count, basis = min(len(positions), MOST_IN_DENSITY), basis.leading(components)
        needs.DENSITY.state(count, self.rows.p, needs.DENSITY_BYTES * count * len(basis.variances) + 16 * self.rows.n)
        points = self.rows.take(np.random.default_rng(self.seed).permutation(positions)[:MOST_IN_DENSITY])
        return Density(points, basis, self.rows.step, self.columns)

    @one_blas_thread()
    def revealing_slices(self, density: Density, most: int = 8, progress: Progress = silent) -> list[RevealingSlice]:
        """The density's slices that differ most from their projection, best first."""
        needs.PICTURE.state(density.n_rows, density.components)
        return revealing_slices(density, most, np.random.default_rng(self.seed), progress)

    def drawable_groups(self, label: Hashable | None = None) -> list[str]:
        """The classes with enough rows for a density."""
        groups, varied = self.groups(label), self.components(label).classes
        return [
            name for name, n in zip(groups.names, groups.sizes, strict=True) if name in varied and n >= FEWEST_IN_CLASS
        ]

    @property
    def default_label(self) -> str:
        """`label`, or else the first likely label among the columns not in use, or else ""."""
        return next((name for name in self.labels if name not in self.rows.names), "")

    @one_blas_thread()
    def strangeness(self, lazy: bool = False) -> pd.Series:
        """How far each row lies from all structure: the log of a typical row's density over its own."""
        self._need(needs.SCORES)
        return self.whole.series(strangeness(self.study), "strangeness", self.id, lazy)

    def compare(self, what: Window | Feature, other: Explorer | Table) -> Comparison:
        """The same window on these rows and on `other`'s. A feature's mass is counted by its members on each."""
        other = other if isinstance(other, Explorer) else Explorer(other, self.columns, seed=self.seed)
        if other.rows.names != self.rows.names:
            raise InputError(
                f"The other table must use the same columns, in the same order: {listed(self.rows.names, 20)}."
            )
        window, masses = what.window if isinstance(what, Feature) else what, None
        if isinstance(what, Feature) and what.membership is not None:
            masses = (
                Share.of_members(self._membership(what).of_all(self.rows)),
                Share.of_members(other._membership(what).of_all(other.rows)),
            )
        return Comparison.of(self.read(window), other.read(window), masses)

    def only(self, group: Hashable, label: Hashable | None = None) -> Explorer:
        """One group's rows, in the same columns."""
        groups, name = self.groups(label), self.label if label is None else find_column(self.table, label)
        code = groups.code_of(group)
        if isinstance(self.whole, BlocksInUse):
            table = self.whole.table.keeping(
                partial(rows_of_group, label=name, group=groups.names[code])
            ).whole_if_it_fits()
        else:
            count = int(groups.sizes[code])
            needs.OPENING.state(count, self.rows.p, bytes_in(self.table) * count / len(self.table) + 16 * count)
            table = self.table.iloc[np.sort(self.held.table_positions(np.flatnonzero(groups.codes == code)))]
        return Explorer(table, self.columns, id=self.id, seed=self.seed)

    def describe(self) -> str:
        """The survey as a short paragraph."""
        return describe_survey(self.rows, self.survey())

    @one_blas_thread()
    def members(self, feature: Feature, lazy: bool = False) -> pd.Series:
        """Each row's probability of belonging to a peak, bar or sheet, in the form that `weights` has."""
        return self.whole.series(self._membership(feature).of_all, "member", self.id, lazy)

    def _membership(self, feature: Feature) -> Membership:
        if not isinstance(feature, Feature):
            raise InputError(f"This needs one Feature, such as survey()[0], not a {type(feature).__name__}.")
        if feature.membership is None:
            raise InputError(
                f"This {feature.kind} has no rows of its own. weights(feature.window) gives the rows around it."
            )
        if feature.membership.space.rows.names != self.rows.names:
            raise InputError("This feature was found in other columns than the ones in use here.")
        self._need(needs.SCORES)
        return feature.membership

    def _need(self, work: needs.Need) -> None:
        work.state(self.rows.n, self.rows.p)

    @cached_property
    def study(self) -> Study:
        return Study(self.rows, self.seed, self.whole.rest if isinstance(self.whole, BlocksInUse) else None)

    @cached_property
    def labels(self) -> dict[str, Groups]:
        """The groups of `label`, and of each other column that could be one, over the rows in use."""
        self._need(needs.LABELS)
        names = [name for name in self.table.columns if name != self.label and could_be_label(self.table[name])]
        names = names if self.label is None else [self.label, *names]
        return {str(name): Groups.of(self.table[name], self.held.positions) for name in names}

    def _own(self, window: Window) -> Window:
        """The window, with its columns in this table's order if it names them."""
        if not isinstance(window, Window):
            raise InputError(
                f"This needs a Window, such as window_at(center) or feature.window, not a {type(window).__name__}."
            )
        return window.in_order(self.columns)

    def __repr__(self) -> str:
        return f"<Explorer of {self.n_rows:,} rows in {listed(self.rows.names)}>"


def _recent_readings(rows: Rows, sums: SumsCache) -> Callable[[Window], Reading]:
    """One frame of the page reads the same window several times."""
    return lru_cache(4)(lambda window: read(rows, sums(window)))


def _sample_notes(rows: Rows) -> list[str]:
    if rows.n == rows.total:
        return []
    return [
        f"The table is read in blocks. Readings, weights and slices in Explore use all {rows.total:,} rows."
        f" Searches, labels and sections use {rows.n:,} drawn at random, and the rest confirm peaks and holes."
    ]


def _rank_notes(rows: Rows) -> list[str]:
    if rows.n <= rows.p:
        return [f"There are too few rows ({rows.n}) to show a shape in {rows.p} columns. Choose fewer columns."]
    if rows.free.all():
        return []
    dependent = listed([name for name, free in zip(rows.names, rows.free, strict=True) if not free])
    exactly, r = "exactly" + " in the sample" * (rows.n < rows.total), rows.free.sum()
    return [f"Other columns determine {dependent} {exactly} (collinear), so shapes are read in {r} dimensions."]
