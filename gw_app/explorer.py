"""The one front door: the page, the command line and Python all come through here."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from numbers import Real
from operator import methodcaller
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gw_app.common import needs
from gw_app.common.arrays import Ints
from gw_app.common.errors import InputError
from gw_app.common.progress import Progress, part_of, silent
from gw_app.common.threads import one_blas_thread
from gw_app.common.wording import listed
from gw_app.comparison.windows import Comparison, Share
from gw_app.estimator.naming import rows_needed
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
from gw_app.holes.find import describe_search, find_holes
from gw_app.mixture.members import Membership
from gw_app.mixture.strays import strangeness, strangest, stray_count
from gw_app.mixture.study import Study
from gw_app.populations import Populations, study_of
from gw_app.sections.classes import FEWEST_IN_CLASS, density_of
from gw_app.sections.components import Components, find_components
from gw_app.sections.density import Density
from gw_app.sections.revealing import RevealingSlice, revealing_slices
from gw_app.selections.packed import PackedMembership
from gw_app.selections.selection import Group, InWindow, Members, Selection
from gw_app.selections.selection import group as _group
from gw_app.survey.clustering import check_groups
from gw_app.survey.partition import Partition
from gw_app.survey.search import hunted_rows, search
from gw_app.tables.extract import scored_rows
from gw_app.tables.in_use import Score
from gw_app.tables.labels import Groups
from gw_app.tables.loaded import LoadedTable, load
from gw_app.tables.scales import Rescaling, rescalings

FRAME_WORK = 10**8  # rows × columns × (columns + 25) that take about 3 ms of a frame, on two cores
FEWEST_THINNED = 5000
MOST_STRAYS = 100_000

type _State = tuple[LoadedTable, int, dict[tuple[int, bool], Populations]]


class Explorer:
    """A table, ready to be looked at through windows.

    Positions, widths and matrices are in the data's own units, in the order of `columns`. It can be pickled.

    Parameters
    ----------
    table : DataFrame, Dask frame, AnnData, 2-D array or path
        A file's dyes and angles get a fitting scale, unless the table went through `prepare`.
    columns : list of names, optional
        By default, every usable measurement. Of AnnData, its components; a gene's name will do too.
    label : column name, optional
        The column of groups.
    id : column name, optional
        The column that identifies rows. Results for each row are then indexed by it.
    seed : int
        For every random step: the same call gives the same answer.

    Attributes
    ----------
    columns : list
        Those in use.
    n_rows, left_out : int
        The rows in use, and those that lack a value.
    notes : list of str
        What was left out, and why.
    in_blocks : bool
        Whether the table is outside memory.
    table : DataFrame
        All of it, or of a table in blocks a random sample.
    rows : Rows
        The usable rows of `table`, with each column's median, scale and range.

    Examples
    --------
    >>> import numpy as np, gw_app as gw
    >>> rows = np.random.default_rng(0).normal([5, 0], [1, 20], (2000, 2))
    >>> gw.Explorer(rows).read(gw.Window([5, 0], [1, 20])).kind
    'peak'
    """

    @one_blas_thread()
    def __init__(
        self,
        table: Table | LoadedTable,
        columns: Sequence[Hashable] | None = None,
        label: Hashable | None = None,
        id: Hashable | None = None,
        seed: int = 0,
    ) -> None:
        if not isinstance(table, LoadedTable):
            wanted, roles = _as_list(columns), [name for name in (label, id) if name is not None]
            table = load(
                as_table(table, lambda names: [*wanted, *roles] if wanted else [*names, *roles]), wanted, label, id
            )
        self.__setstate__((table, seed, {}))

    def __getstate__(self) -> _State:
        return self._data, self.seed, self._populations

    def __setstate__(self, state: _State) -> None:
        data, self.seed, self._populations = state
        self._data, self._components = data, dict[Hashable, Components]()
        self.table, self.columns, self.label, self.id, self.notes = (
            data.table,
            data.columns,
            data.label,
            data.id,
            data.notes,
        )
        self.rows, self.n_rows, self.left_out = data.held.rows, data.whole.rows.n, data.whole.left_out
        self.in_blocks = data.whole is not data.held
        self._sums = SumsCache(data.whole.rows)
        self._readings = _recent_readings(self.rows, self._sums)

    # Windows

    @one_blas_thread()
    def window_at(self, center: ArrayLike, n_eff: float = 200) -> Window:
        """A window that holds a given effective number of rows, equally wide in each column's spread.

        Parameters
        ----------
        center : array or Series
        n_eff : float

        Returns
        -------
        Window

        Examples
        --------
        >>> import gw_app as gw
        >>> ex = gw.Explorer(gw.sample("pollen"))
        >>> round(ex.read(ex.window_at([0, 0, 0, 0, 0], 200)).n_eff)
        200
        """
        return window_holding(self._data.whole.rows, self._own(Window(center, np.inf)).center, n_eff)

    @one_blas_thread()
    def read(self, window: Window) -> Reading:
        """What lies in a window, and how sure that is.

        Parameters
        ----------
        window : Window

        Returns
        -------
        Reading

        Examples
        --------
        >>> import gw_app as gw
        >>> ex = gw.Explorer(gw.sample("pollen"))
        >>> ex.read(gw.Window([0, 0, 0, 0, 0], 0.2 * ex.table.std())).kind
        'bar'
        """
        return self._readings(self._own(window))

    @one_blas_thread()
    def weights(self, window: Window, lazy: bool = False) -> pd.Series:
        """Each row's weight w(x) in a window.

        Parameters
        ----------
        window : Window
        lazy : bool
            For a table in blocks, return a Dask Series. It is partitioned as a Dask frame is.

        Returns
        -------
        Series
            On the table's index, or on `id`. NaN for a row that was left out.

        Examples
        --------
        >>> import gw_app as gw
        >>> gw.Explorer([[0], [1], [2]]).weights(gw.Window([0], 1)).round(2).tolist()
        [1.0, 0.61, 0.14]
        """
        self._data.whole.rows.check(window := self._own(window))
        return self._series(partial(Rows.weights, window=window), "weight", lazy)

    @one_blas_thread()
    def view_plane(self, plane: Plane, slab: Window, window: Window | None = None) -> PlaneView:
        """The rows on a plane, for a picture.

        Parameters
        ----------
        plane : Plane
        slab : Window
            Weighs the rows by their distance from the plane.
        window : Window, optional
            Summed in the same pass, so that reading it needs no other.

        Returns
        -------
        PlaneView

        Examples
        --------
        >>> import numpy as np, gw_app as gw
        >>> ex = gw.Explorer(np.random.default_rng(0).normal(size=(900, 2)))
        >>> plane = Plane(np.zeros(2), np.eye(2), np.eye(2), np.array([[-9.0, 9]] * 2))
        >>> len(ex.view_plane(plane, gw.Window([0, 0], np.inf)).places)
        900
        """
        if window is None or self._sums.known(window):
            return view_plane(self._data.whole.rows, plane, slab)
        seen, sums = view_and_sum(self._data.whole.rows, plane, slab, window)
        self._sums.keep(sums)
        return seen

    @one_blas_thread()
    def fine_structure(self, window: Window) -> FineStructure:
        """Where smaller windows disagree with a window's fit.

        Parameters
        ----------
        window : Window

        Returns
        -------
        FineStructure
            With `spots`, clearest first, and a `summary`.

        Examples
        --------
        >>> import numpy as np, gw_app as gw
        >>> ex = gw.Explorer(np.random.default_rng(0).normal(size=(900, 2)))
        >>> ex.fine_structure(gw.Window([0, 0], 2)).spots
        ()
        """
        self._need(needs.CLOSER_LOOK)
        return fine_structure(self.read(window), self.rows, self._study.rng(6))

    @one_blas_thread()
    def stability(self, window: Window, progress: Progress = silent) -> Stability:
        """The names that nearby windows of other sizes give.

        Parameters
        ----------
        window : Window
        progress : callable, optional
            Called with the share done and a few words. It cancels by raising.

        Returns
        -------
        Stability
            With `kind`, the sizes over which it `holds`, and a `summary`.

        Examples
        --------
        >>> import numpy as np, gw_app as gw
        >>> ex = gw.Explorer(np.random.default_rng(0).normal(size=(900, 2)))
        >>> ex.stability(gw.Window([0, 0], 1)).kind
        'peak'
        """
        self._need(needs.CLOSER_LOOK)
        return stability(self._study, self._own(window), progress)

    # Features

    @one_blas_thread()
    def climb(self, window: Window, progress: Progress = silent) -> Feature:
        """The peak, saddle or valley that a window leads to. If there is none, the error says what is there.

        Parameters
        ----------
        window : Window
        progress : callable, optional
            Called with the share done and a few words. It cancels by raising.

        Returns
        -------
        Feature

        Examples
        --------
        >>> import numpy as np, gw_app as gw
        >>> ex = gw.Explorer(np.random.default_rng(0).normal(size=(900, 2)))
        >>> ex.climb(gw.Window([1, 1], 1)).kind
        'peak'
        """
        self._need(needs.FOLLOWING)
        return climb(self._study, self._own(window), progress)

    @one_blas_thread()
    def trace(self, window: Window, progress: Progress = silent) -> Feature:
        """The bar or sheet through a window, followed out. If there is none, the error says what is there.

        Parameters
        ----------
        window : Window
        progress : callable, optional
            Called with the share done and a few words. It cancels by raising.

        Returns
        -------
        Feature

        Examples
        --------
        >>> import numpy as np, gw_app as gw
        >>> rng = np.random.default_rng(0)
        >>> ex = gw.Explorer(np.column_stack([rng.uniform(-9, 9, 2000), rng.normal(0, 0.3, 2000)]))
        >>> ex.trace(gw.Window([0, 0], 1)).kind
        'bar'
        """
        self._need(needs.FOLLOWING)
        return trace(self._study, self._own(window), progress)

    @one_blas_thread()
    def populations(self, detail: int = 0, confirmed: bool = False, progress: Progress = silent) -> Populations:
        """The groups that the rows fall into, found with no help. All calls share one search.

        Parameters
        ----------
        detail : int
            From -3, coarse, to 3, fine. Finer populations lie inside coarser ones.
        confirmed : bool
            Join whatever unseen rows did not part.
        progress : callable, optional
            Called with the share done and a few words. It cancels by raising.

        Returns
        -------
        Populations

        Examples
        --------
        >>> import numpy as np, gw_app as gw
        >>> rows = np.random.default_rng(0).normal(size=(500, 2)) + np.repeat([[0, 0], [9, 0]], [300, 200], axis=0)
        >>> gw.Explorer(rows).populations().labels().value_counts().to_dict()
        {'column 0−': 300, 'column 0+': 200}
        """
        if not isinstance(detail, Real) or detail not in range(-3, 4):
            raise InputError(f"The detail is a whole number from -3 to 3, not {detail!r}.")
        if (key := (int(detail), bool(confirmed))) not in self._populations:
            needs.SURVEY.state(hunted_rows(self.rows.n, self.rows.p), self.rows.p, needs.LABELS.of(self.rows.n, 0))
            known = [*self._populations.values()]
            found = known[0].search if known else search(self._study, part_of(progress, 0, 0.8))
            progress(0.8, "Labelling every row")
            partition = None if found is None else Partition.of(found, self.rows, *key)
            self._populations[key] = Populations(self._data, self.seed, partition)
        return self._populations[key]

    def survey(self, progress: Progress = silent) -> list[Feature]:
        """What is in the table, found with no help.

        Parameters
        ----------
        progress : callable, optional
            Called with the share done and a few words. It cancels by raising.

        Returns
        -------
        list of Feature
            The `populations` as peaks, bars and sheets, largest first, then the saddles between the peaks.

        Examples
        --------
        >>> import numpy as np, gw_app as gw
        >>> ex = gw.Explorer(np.random.default_rng(0).normal(size=(900, 2)))
        >>> [feature.kind for feature in ex.survey()]
        ['peak']
        """
        return self.populations(progress=part_of(progress, 0, 0.7)).features(part_of(progress, 0.7, 1))

    def describe(self) -> str:
        """The survey as a short paragraph.

        Returns
        -------
        str

        Examples
        --------
        >>> import numpy as np, gw_app as gw
        >>> ex = gw.Explorer(np.random.default_rng(0).normal(size=(900, 2)))
        >>> ex.describe()
        '900 rows in 2 columns. 1 peak held on rows that the search did not see.'
        """
        return describe_survey(self.rows, self.survey())

    @one_blas_thread()
    def find_holes(
        self,
        near: Window | None = None,
        alpha: float | None = None,
        n_w: float | None = None,
        progress: Progress = silent,
    ) -> list[Feature]:
        """Places where rows are missing.

        Parameters
        ----------
        near : Window, optional
            Search only around it.
        alpha, n_w : float, optional
            Smith's α, the size of the core, and the rows in a window. By default several sizes are tried.
        progress : callable, optional
            Called with the share done and a few words. It cancels by raising.

        Returns
        -------
        list of Feature
            Holes and gaps.

        Examples
        --------
        >>> import numpy as np, gw_app as gw
        >>> ex = gw.Explorer(np.random.default_rng(0).normal(size=(900, 2)))
        >>> ex.find_holes()
        []
        """
        self._need(needs.HOLES)
        return find_holes(self._study, None if near is None else self._own(near), alpha, n_w, progress)

    def describe_holes(self, holes: list[Feature]) -> str:
        """What a search for holes found, and how much it looked at.

        Parameters
        ----------
        holes : list of Feature

        Returns
        -------
        str

        Examples
        --------
        >>> import numpy as np, gw_app as gw
        >>> ex = gw.Explorer(np.random.default_rng(0).normal(size=(900, 2)))
        >>> ex.describe_holes([])[:14]
        'No hole found.'
        """
        return describe_search(self._study, holes)

    @one_blas_thread()
    def members(self, feature: Feature, lazy: bool = False) -> pd.Series:
        """Each row's probability of belonging to a peak, bar or sheet.

        Parameters
        ----------
        feature : Feature
        lazy : bool
            For a table in blocks, return a Dask Series. It is partitioned as a Dask frame is.

        Returns
        -------
        Series
            Indexed as `weights`.

        Examples
        --------
        >>> import numpy as np, gw_app as gw
        >>> ex = gw.Explorer(np.random.default_rng(0).normal(size=(900, 2)))
        >>> bool(ex.members(ex.survey()[0]).mean() > 0.9)
        True
        """
        return self._series(self._membership(feature).of_all, "member", lazy)

    @one_blas_thread()
    def strangeness(self, lazy: bool = False) -> pd.Series:
        """How far each row lies from all structure: the log of a typical row's density over its own.

        Parameters
        ----------
        lazy : bool
            For a table in blocks, return a Dask Series. It is partitioned as a Dask frame is.

        Returns
        -------
        Series
            Indexed as `weights`.

        Examples
        --------
        >>> import numpy as np, gw_app as gw
        >>> ex = gw.Explorer(np.random.default_rng(0).normal(size=(900, 2)))
        >>> bool(abs(ex.strangeness().median()) < 0.1)
        True
        """
        self._need(needs.SCORES)
        return self._series(strangeness(self._study), "strangeness", lazy)

    # Sets of rows

    def selection(self, what: Window | Feature) -> Selection:
        """A feature's or a window's rows, as a value that can be saved and applied to other tables.

        Parameters
        ----------
        what : Feature or Window

        Returns
        -------
        Selection
            The members of a peak, bar or sheet. Otherwise, the rows with 5% of the heaviest one's weight.

        Examples
        --------
        >>> import numpy as np, gw_app as gw
        >>> ex = gw.Explorer(np.random.default_rng(0).normal(size=(900, 2)))
        >>> ex.selection(ex.survey()[0])
        <Selection: the members of a peak>
        """
        if isinstance(what, Feature) and what.membership is not None:
            return Members(of=what.kind, model=PackedMembership.of(what.membership))
        window = self._own(what.window if isinstance(what, Feature) else what)
        return InWindow.around_nearest(window, self.rows.names, self._sums(window).nearest)

    @one_blas_thread()
    def selected(self, selection: Selection, lazy: bool = False) -> pd.Series:
        """Which rows a selection holds.

        Parameters
        ----------
        selection : Selection
        lazy : bool
            For a table in blocks, return a Dask Series. It is partitioned as a Dask frame is.

        Returns
        -------
        Series of bool
            Indexed as `weights`. False for a row that was left out.

        Examples
        --------
        >>> import gw_app as gw
        >>> ex = gw.Explorer(gw.sample("vehicle"), label="Class")
        >>> int(ex.selected(gw.group("Class", "van")).sum())
        199
        """
        self._need(needs.SCORES)
        passing = methodcaller("passing", self._checked(selection).holds)
        return self._data.whole.series(passing, "selected", self.id, lazy, reads_table=True)

    @one_blas_thread()
    def within(self, selection: Selection, columns: Sequence[Hashable] | None = None) -> Explorer:
        """A selection's rows as a table of their own. They keep their index.

        Parameters
        ----------
        selection : Selection
        columns : list of names, optional
            By default the same ones, even where these rows do not vary.

        Returns
        -------
        Explorer

        Examples
        --------
        >>> import gw_app as gw
        >>> ex = gw.Explorer(gw.sample("vehicle"), label="Class")
        >>> ex.within(gw.where("Comp > 110"), ["Comp", "Circ"])
        <Explorer of 16 rows in Comp and Circ>
        """
        self._need(needs.SCORES)
        rows, wanted = self._data.rows_where(self._checked(selection).holds), _as_list(columns)
        data = load(rows, self.columns if wanted is None else wanted, self.label, self.id, self._data.scales)
        data = replace(data, original=self._data.original)
        return Explorer(data, seed=self.seed)

    def only(self, group: Hashable, label: Hashable | None = None) -> Explorer:
        """One group's rows, in the same columns.

        Parameters
        ----------
        group : a value of the label
        label : column name, optional
            By default, the Explorer's own.

        Returns
        -------
        Explorer

        Examples
        --------
        >>> import gw_app as gw
        >>> ex = gw.Explorer(gw.sample("vehicle"), label="Class")
        >>> ex.only("bus").n_rows
        218
        """
        self.groups(label).code_of(group)
        return self.within(_group(self.label if label is None else label, group))

    @one_blas_thread()
    def extract(
        self,
        window: Window | None = None,
        feature: Feature | None = None,
        selection: Selection | None = None,
        strays: bool = False,
    ) -> pd.DataFrame:
        """Rows with all their columns and their scores, as the page exports them.

        Parameters
        ----------
        window : Window, optional
            Gives the column `weight`.
        feature : Feature, optional
            Gives the column `member`, if it has members.
        selection : Selection, optional
            Only these rows.
        strays : bool
            Only the 1% that lie furthest from all structure, strangest first, with the column `strangeness`.

        Returns
        -------
        DataFrame
            Its first column, `row`, counts from 1.

        Examples
        --------
        >>> import pandas as pd, gw_app as gw
        >>> ex = gw.Explorer(pd.DataFrame({"x": [5, 7, 9]}))
        >>> ex.extract(gw.Window([7], 1), selection=gw.where("x == 7")).to_dict("records")
        [{'row': 2, 'x': 7, 'weight': 1.0}]
        """
        if isinstance(window, Selection):
            raise InputError("Give a selection by name: extract(selection=...).")
        scores: dict[str, Score] = {} if window is None else {"weight": partial(Rows.weights, window=self._own(window))}
        if feature is not None and feature.membership is not None:
            scores["member"] = self._membership(feature).of_all
        if strays:
            self._need(needs.SCORES)
            scores["strangeness"] = strangeness(self._study)
        test = None if selection is None else self._checked(selection).holds
        return scored_rows(self._data, scores, test, stray_count(self.n_rows, MOST_STRAYS) if strays else None)

    # Groups, and other tables

    def groups(self, label: Hashable | None = None) -> Groups:
        """The groups of a column, over the rows in use.

        Parameters
        ----------
        label : column name, optional
            By default, the Explorer's own.

        Returns
        -------
        Groups
            With their `names` and `sizes`.

        Examples
        --------
        >>> import gw_app as gw
        >>> ex = gw.Explorer(gw.sample("vehicle"), label="Class")
        >>> ex.groups().names
        ['bus', 'opel', 'saab', 'van']
        """
        return self._data.groups(label)

    @one_blas_thread()
    def check_clustering(self, label: Hashable | None = None, progress: Progress = silent) -> pd.DataFrame:
        """Of each group: is it one peak, several, a bar, or part of its neighbor?

        Parameters
        ----------
        label : column name, optional
            By default, the Explorer's own.
        progress : callable, optional
            Called with the share done and a few words. It cancels by raising.

        Returns
        -------
        DataFrame
            A row per group, with `verdict`, `neighbor` and `summary`.

        Examples
        --------
        >>> import numpy as np, pandas as pd, gw_app as gw
        >>> rows = np.random.default_rng(0).normal(size=(400, 2)) + np.repeat([[0], [9]], 200, axis=0)
        >>> ex = gw.Explorer(pd.DataFrame(rows).assign(kind=np.repeat(["a", "b"], 200)))
        >>> ex.check_clustering("kind")["verdict"].tolist()
        ['one peak', 'one peak']
        """
        groups = self.groups(label)
        self._need(needs.CHECK)
        verdicts = check_groups(self._study, groups.codes, groups.labelled, progress)
        table = pd.DataFrame(verdicts, pd.Index(groups.labelled, name="group"))
        return table.assign(rows=table["rows"] * self.n_rows // self.rows.n)

    def makeup(self, feature: Feature, label: Hashable | None = None) -> pd.DataFrame:
        """Which groups a feature is made of.

        Parameters
        ----------
        feature : Feature
        label : column name, optional
            By default, the Explorer's own.

        Returns
        -------
        DataFrame
            A row per group, largest first: its `rows` in the feature, and their share `of feature` and `of group`.

        Examples
        --------
        >>> import numpy as np, pandas as pd, gw_app as gw
        >>> table = pd.DataFrame(np.random.default_rng(0).normal(size=(900, 2))).assign(kind=list("aab") * 300)
        >>> ex = gw.Explorer(table, label="kind")
        >>> ex.makeup(ex.survey()[0])["of feature"].round(1).tolist()
        [0.7, 0.3]
        """
        return self.groups(label).makeup(self._membership(feature).of_all(self.rows), self.n_rows)

    @one_blas_thread()
    def alongside(self, table: Table) -> Explorer:
        """Another table in the same columns, even where its rows do not vary.

        Parameters
        ----------
        table : DataFrame, Dask frame, 2-D array or path

        Returns
        -------
        Explorer

        Examples
        --------
        >>> import gw_app as gw
        >>> ex = gw.Explorer(gw.sample("pollen"))
        >>> ex.alongside(ex.table.assign(NUB=0)).columns == ex.columns
        True
        """
        given = as_table(table, lambda _: self.columns)
        return Explorer(load(given, self.columns, None, None, self._data.scales, self.table.attrs), seed=self.seed)

    def compare(
        self, what: Window | Feature | Selection, other: Explorer | Table, window: Window | None = None
    ) -> Comparison:
        """The same window, or the same set of rows, here and in another table.

        Parameters
        ----------
        what : Window, Feature or Selection
        other : Explorer or table
            To prepare it as this one was, use `Recipe`.
        window : Window, optional
            With a selection: where place and spread are compared. By default, they are those of the selected rows.

        Returns
        -------
        Comparison

        Examples
        --------
        >>> import gw_app as gw
        >>> ex = gw.Explorer(gw.sample("pollen"))
        >>> ex.compare(gw.where("NUB > 99"), ex.table + 200).difference.value
        -1.0
        """
        other = other if isinstance(other, Explorer) else self.alongside(other)
        if [name.casefold() for name in other.rows.names] != [name.casefold() for name in self.rows.names]:
            raise InputError(
                f"The other table must use the same columns, in the same order: {listed(self.rows.names, 20)}."
            )
        if unlike := [name for name in self.rows.names if self.rescaled.get(name) != other.rescaled.get(name)]:
            raise InputError(f"The tables have different scales in {listed(unlike)}. Open the other with alongside().")
        gate: Selection | Membership | None = None
        if isinstance(what, Feature):
            window, gate = what.window, what.membership and self._membership(what)
        elif isinstance(what, Selection):
            gate = self._checked(what)
        else:
            window = self._own(what)
        shares = None if gate is None else (Explorer._share(self, gate), Explorer._share(other, gate))
        if window is not None:
            return Comparison.of(self.read(window := self._own(window)), other.read(window), shares)
        assert isinstance(gate, Selection)
        assert shares is not None
        everywhere = Window(self.rows.median, np.inf)
        if min(self.selected(gate).sum(), other.selected(gate).sum()) < rows_needed(1):
            return Comparison((self.read(everywhere), other.read(everywhere)), shares)
        return Comparison.of(self.within(gate).read(everywhere), other.within(gate).read(everywhere), shares)

    # Sections

    @one_blas_thread()
    def components(self, label: Hashable | None = None) -> Components:
        """Principal components of all rows, pooled within the label's classes, and of each class.

        Parameters
        ----------
        label : column name, optional
            By default, the Explorer's own.

        Returns
        -------
        Components

        Examples
        --------
        >>> import gw_app as gw
        >>> ex = gw.Explorer(gw.sample("vehicle"), label="Class")
        >>> ex.components().needed("class") < ex.components().needed("global")
        True
        """
        if (name := self.label if label is None else label) not in self._components:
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
        """The kernel density of one class, or of all rows, on its leading principal components.

        Parameters
        ----------
        group : a value of the label, optional
        components : int
        label : column name, optional
            By default, the Explorer's own.
        shared_axes : bool
            Use the components of all rows, so that classes can be compared.

        Returns
        -------
        Density

        Examples
        --------
        >>> import gw_app as gw
        >>> ex = gw.Explorer(gw.sample("vehicle"), label="Class")
        >>> ex.density("bus").n_rows
        218
        """
        positions, basis = np.arange(self.rows.n), self.components(label).overall
        if group is not None:
            code = (groups := self.groups(label)).code_of(group)
            positions, name = np.flatnonzero(groups.codes == code), groups.names[code]
            if name not in self.drawable_groups(label):
                raise InputError(
                    f"Class {name!r} has too few distinct rows for a density, which needs {FEWEST_IN_CLASS}."
                )
            basis = basis if shared_axes else self.components(label).classes[name]
        return density_of(self.rows, positions, basis, components, self.columns, self.seed)

    @one_blas_thread()
    def revealing_slices(self, density: Density, most: int = 8, progress: Progress = silent) -> list[RevealingSlice]:
        """The slices of a density that differ most from their projection, beyond chance.

        Parameters
        ----------
        density : Density
        most : int
        progress : callable, optional
            Called with the share done and a few words. It cancels by raising.

        Returns
        -------
        list of RevealingSlice
            Best first, each with its components `first` and `second`, and a point `at`.

        Examples
        --------
        >>> import numpy as np, gw_app as gw
        >>> ex = gw.Explorer(np.random.default_rng(0).normal(size=(900, 2)))
        >>> ex.revealing_slices(ex.density())
        []
        """
        needs.PICTURE.state(density.n_rows, density.components)
        return revealing_slices(density, most, np.random.default_rng(self.seed), progress)

    def drawable_groups(self, label: Hashable | None = None) -> list[str]:
        """The classes with enough distinct rows for a density.

        Parameters
        ----------
        label : column name, optional
            By default, the Explorer's own.

        Returns
        -------
        list of str

        Examples
        --------
        >>> import gw_app as gw
        >>> ex = gw.Explorer(gw.sample("vehicle"), label="Class")
        >>> len(ex.drawable_groups())
        4
        """
        groups, varied = self.groups(label), self.components(label).classes
        return [
            name for name, n in zip(groups.names, groups.sizes, strict=True) if name in varied and n >= FEWEST_IN_CLASS
        ]

    # For pictures, which name rows by their positions in `rows`

    @cached_property
    def thinned(self) -> Explorer | None:
        """A random sample of the rows, few enough for a window to follow the mouse. None if all of them are."""
        count = max(FEWEST_THINNED, int(FRAME_WORK / (self.rows.p * (self.rows.p + 25))))
        return (
            Explorer(self._data.sample(count), seed=self.seed) if self.in_blocks or self.rows.n >= 3 * count else None
        )

    @cached_property
    def rescaled(self) -> dict[str, Rescaling]:
        """For each column that was transformed under its own name: `forward` from its original units, and `back`."""
        return rescalings(self.table.attrs)

    @property
    def labels(self) -> dict[str, Groups]:
        """The groups of `label`, and of each other column that could be one."""
        return self._data.labels

    @property
    def default_label(self) -> str:
        """`label`, or else the first likely label among the columns not in use, or else ""."""
        return next((name for name in self.labels if name not in self.rows.names), "")

    def table_rows(self, positions: Ints) -> pd.DataFrame:
        """The table's rows behind some dots of a picture.

        Parameters
        ----------
        positions : array of int
            In `rows`.

        Returns
        -------
        DataFrame

        Examples
        --------
        >>> import numpy as np, gw_app as gw
        >>> gw.Explorer([[1], [None], [3]]).table_rows(np.array([1])).index.tolist()
        [2]
        """
        return self.table.iloc[self._data.held.table_positions(positions)]

    @one_blas_thread()
    def strays(self, most: int = 1000) -> Ints:
        """The 1% of the rows in memory that lie furthest from all structure.

        Parameters
        ----------
        most : int

        Returns
        -------
        array of int
            Positions in `rows`, strangest last.

        Examples
        --------
        >>> import gw_app as gw
        >>> ex = gw.Explorer(gw.sample("pollen"))
        >>> len(ex.strays())
        38
        """
        self._need(needs.SCORES)
        return strangest(self._study, stray_count(self.rows.n, most))

    @cached_property
    def _study(self) -> Study:
        return study_of(self._data, self.seed)

    def _series(self, score: Score, name: str, lazy: bool) -> Any:
        return self._data.whole.series(methodcaller("scores", score), name, self.id, lazy)

    def _share(self, gate: Selection | Membership) -> Share:
        """A feature's members count by their probabilities."""
        self._need(needs.SCORES)
        if isinstance(gate, Members) and gate.model.columns == self.rows.names:
            gate = gate.membership
        if isinstance(gate, Membership):
            return Share.of_members(gate.of_all(self.rows))
        held = self._data.held
        return Share.of_members(held.passing(gate.holds)[held.table_positions(slice(None))].astype(float))

    def _membership(self, feature: Feature) -> Membership:
        if not isinstance(feature, Feature):
            raise InputError(f"This needs one Feature, such as survey()[0], not a {type(feature).__name__}.")
        if feature.membership is None:
            raise InputError(
                f"This {feature.kind} has no rows of its own. weights(feature.window) gives the rows around it."
            )
        if feature.membership.standardizer.names != self.rows.names:
            raise InputError("This feature was found in other columns than the ones in use here.")
        self._need(needs.SCORES)
        return feature.membership

    def _checked(self, selection: Selection) -> Selection:
        if not isinstance(selection, Selection):
            raise InputError(
                f"This needs a Selection, as from gw.where() or selection(), not a {type(selection).__name__}."
            )
        if isinstance(selection, Group) and selection.label in self.labels:
            self.labels[selection.label].refuse_misspelling(selection.name)
        return selection

    def _need(self, work: needs.Need) -> None:
        work.state(self.rows.n, self.rows.p)

    def _own(self, window: Window) -> Window:
        """The window, with its columns in this table's order if it names them."""
        if not isinstance(window, Window):
            raise InputError(
                f"This needs a Window, such as window_at(center) or feature.window, not a {type(window).__name__}."
            )
        return window.in_order(self.columns)

    def __repr__(self) -> str:
        return f"<Explorer of {self.n_rows:,} rows in {listed(self.rows.names)}>"


def _as_list(columns: Sequence[Hashable] | None) -> list[Hashable] | None:
    return None if columns is None else [columns] if isinstance(columns, str) else list(columns)


def _recent_readings(rows: Rows, sums: SumsCache) -> Callable[[Window], Reading]:
    """One frame of the page reads the same window several times."""
    return lru_cache(4)(lambda window: read(rows, sums(window)))
