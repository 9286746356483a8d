"""Populations: one label for each row, with the evidence for it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gw_app.common.arrays import Floats, Ints
from gw_app.common.errors import InputError
from gw_app.common.progress import Progress, silent
from gw_app.common.threads import one_blas_thread
from gw_app.common.wording import counted, direction_name, listed
from gw_app.estimator.rows import Rows
from gw_app.features.feature import Feature
from gw_app.files.opening import Table, as_table
from gw_app.mixture.study import Study
from gw_app.selections.packed import PackedMembership
from gw_app.selections.selection import Members, Selection, of_complete_rows
from gw_app.survey.describe import describe
from gw_app.survey.partition import Labeller, Partition
from gw_app.tables.blocks import BlockTable
from gw_app.tables.first_steps import on_first_scales
from gw_app.tables.in_use import BlocksInUse, InUse
from gw_app.tables.loaded import LoadedTable, load


def study_of(data: LoadedTable, seed: int) -> Study:
    return Study(data.held.rows, seed, data.whole.rest if isinstance(data.whole, BlocksInUse) else None)


class Populations:
    """What `Explorer.populations` gives. Iterating gives their names, largest first, and ``found[name]`` a `Selection`.

    Attributes
    ----------
    names : list of str
        From what sets each apart. No two are alike.

    Examples
    --------
    >>> import gw_app as gw
    >>> ex = gw.Explorer(gw.sample("pollen"))
    >>> cloud, word = found = ex.populations()
    >>> int(ex.selected(found[word]).sum())
    98
    """

    def __init__(
        self, data: LoadedTable, seed: int, partition: Partition | None, features: list[Feature] | None = None
    ) -> None:
        self._data, self._study, self._partition, self._features = data, study_of(data, seed), partition, features
        self.names = [] if partition is None else partition.names
        self.search = None if partition is None else partition.search

    def __reduce__(self) -> tuple[Any, ...]:
        return Populations, (self._data, self._study.seed, self._partition, self._features)

    @one_blas_thread()
    def labels(self, table: Table | None = None, lazy: bool = False) -> pd.Series:
        """Each row's population: the one that it more likely than not belongs to.

        Parameters
        ----------
        table : DataFrame, Dask frame, 2-D array or path, optional
            Other rows with the same columns, which are labelled with no new search.
        lazy : bool
            For a table in blocks, return a Dask Series.

        Returns
        -------
        categorical Series
            Indexed as `Explorer.weights`, or as `table`. Missing for a row in no population.

        Examples
        --------
        >>> import numpy as np, gw_app as gw
        >>> rows = np.random.default_rng(0).normal(size=(400, 2)) + np.repeat([[0, 0], [9, 0]], 200, axis=0)
        >>> gw.Explorer(rows).populations().labels([[0.5, 0], [8, 0], [np.nan, 0]]).tolist()
        ['column 0−', 'column 0+', nan]
        """
        data, partition, columns = self._data, self._partition, self._data.columns
        labeller = None if partition is None else partition.labeller
        if table is not None:
            table = on_first_scales(as_table(table, lambda _: columns), data.table.attrs)
            if not isinstance(table, BlockTable):
                codes = (
                    np.full(len(table), -1) if labeller is None else of_complete_rows(table, columns, labeller.of, -1)
                )
                return pd.Series(pd.Categorical.from_codes(codes, self.names), table.index, name="population")
            data = load(table, columns, None, None, data.scales)
        known = partition.labels if partition and data is self._data and data.whole is data.held else None
        return data.whole.series(_Labels(labeller, self.names, known), "population", data.id, lazy)

    @one_blas_thread()
    def features(self, progress: Progress = silent) -> list[Feature]:
        """The same populations as peaks, bars and sheets, followed by the saddles between them.

        Parameters
        ----------
        progress : callable, optional
            Called with the share done and a few words. It cancels by raising.

        Returns
        -------
        list of Feature

        Examples
        --------
        >>> import gw_app as gw
        >>> [feature.kind for feature in gw.Explorer(gw.sample("pollen")).populations().features()]
        ['peak', 'peak']
        """
        if self._features is None:
            self._features = [] if self._partition is None else describe(self._study, self._partition, progress)
        return list(self._features)

    def summary(self) -> pd.DataFrame:
        """A row for each population.

        Returns
        -------
        DataFrame
            `rows`, `share`, `confirmed` and `kind`, then each column's median. Of a table in blocks, the first two
            and the medians are estimated from the sample.

        Examples
        --------
        >>> import gw_app as gw
        >>> gw.Explorer(gw.sample("pollen")).populations().summary()["rows"].tolist()
        [3750, 98]
        """
        features, rows = self.features()[: len(self)], self._study.rows
        shares = np.array([feature.mass for feature in features], float)
        facts = {
            "rows": np.round(shares * self._data.whole.rows.n).astype(int),
            "share": shares,
            "confirmed": [feature.confirmed for feature in features],
            "kind": [feature.kind for feature in features],
        }
        labels = np.empty(0) if self._partition is None else self._partition.labels
        medians = [np.median(rows.take(np.flatnonzero(labels == k)), axis=0) for k in range(len(self))]
        index = pd.Index(self.names, name="population")
        titles = [f"{name} (median)" if name in facts else name for name in self._data.columns]
        return pd.DataFrame(facts, index).join(pd.DataFrame(medians, index, titles))

    @one_blas_thread()
    def boundaries(self) -> pd.DataFrame:
        """The test of each boundary between neighbors.

        Returns
        -------
        DataFrame
            `first` and `second` name the populations. `parted` says whether `z`, from unseen rows, confirms a dip.
            It is NaN where a search of half the rows did not tell the two apart.
            `profile` is what windows hold on the way from one to the other, and `depth` how many times less that is
            at the low point than at the lower top. `direction` weighs the columns into the coordinate that parts
            them, and `along` says it in words. Around a small group on a background, the way leads outward.

        Examples
        --------
        >>> import gw_app as gw
        >>> gw.Explorer(gw.sample("pollen")).populations().boundaries()[["along", "parted"]].values.tolist()
        [['outward', True]]
        """
        rows, lines = self._study.rows, []
        for found in [] if self._partition is None else self._partition.boundaries:
            direction = np.zeros(rows.p)
            direction[rows.free] = found.normal / (np.linalg.norm(found.normal) or 1)
            along = direction_name(direction, rows.names) if direction.any() else "outward"
            first, second = (self.names[k] for k in found.groups)
            lines.append(
                (
                    first,
                    second,
                    found.parted,
                    found.z,
                    found.depth,
                    along,
                    direction / rows.scale,
                    found.profile.heights,
                )
            )
        return pd.DataFrame(lines, columns=["first", "second", "parted", "z", "depth", "along", "direction", "profile"])

    def __getitem__(self, name: str) -> Selection:
        if self._partition is None or name not in self.names:
            raise InputError(f"There is no population {name!r}. They are {listed(self.names or ['none'], 20)}.")
        return Members(of="population", model=PackedMembership.of(self._partition.membership(self.names.index(name))))

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"<{counted(len(self), 'population')}: {listed(self.names or ['too few rows'])}>"


@dataclass(frozen=True)
class _Labels:
    """Labels the rows of a table, or of one block on any machine."""

    labeller: Labeller | None
    names: list[str]
    known: Ints | None

    def __call__(self, part: InUse) -> Any:
        def codes(rows: Rows) -> Floats:
            if self.labeller is None:
                return np.full(rows.n, np.nan)
            return self.labeller.of_all(rows) if self.known is None else self.known.astype(float)

        return pd.Categorical.from_codes(np.nan_to_num(part.scores(codes), nan=-1).astype(np.int16), self.names)
