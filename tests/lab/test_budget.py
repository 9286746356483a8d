"""The budget of memory, and the jobs that run under it."""

import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gw_app as gw
from gw_app.common.memory import MB, need
from gw_app.common.progress import current_progress
from gw_app.estimator.rows import Rows
from gw_app.explorer import Explorer
from gw_app.lab import budget as budget_module
from gw_app.lab import jobs as jobs_module
from gw_app.lab.accounts import User, current_user
from gw_app.lab.budget import MOST_PER_USER, SEARCHES_AT_ONCE, Budget
from gw_app.lab.cache import Kept, size_of
from gw_app.lab.footprint import footprint
from gw_app.lab.jobs import Jobs, Pending
from gw_app.lab.workspace import Workspace
from gw_app.state.source import Source
from tests.support.frames import frame, opened, owner_of, uploaded

WAIT = 60  # seconds; only a test that fails takes them


@pytest.fixture
def budget():
    return Budget(100 * MB)


@pytest.fixture
def jobs(budget):
    return Jobs(budget)


@pytest.fixture
def release():
    yield (event := threading.Event())
    event.set()


def array(megabytes):
    need(megabytes * MB, "An array")
    return np.empty(megabytes * MB, np.uint8)


def weight(*values):
    return size_of(Kept(n, value, footprint(value)) for n, value in enumerate(values)) / MB


@contextmanager
def as_user(number):
    token = current_user.set(User(number, ""))
    yield
    current_user.reset(token)


def ask(jobs, request, work, until=lambda job: False):
    """Asks until there is an answer, or the job is as wanted."""
    for _ in range(100 * WAIT):
        try:
            return jobs.answer(request, work, 0.01)
        except Pending as pending:
            if until(pending.job):
                return pending.job
    raise AssertionError("The job neither ends nor gets there.")


def search(budget, key, release, megabytes=0):
    def make():
        need(megabytes * MB, "A search")
        while not release.wait(0.005):
            current_progress.get()(0.5, "Halfway")
        return key

    return lambda: budget.kept(key, make, search=True)


def doing(words):
    return lambda job: job.doing == words


def test_weights_count_text_and_what_a_value_points_at_and_shared_columns_once():
    table = pd.DataFrame({"x": np.arange(MB, dtype=float), "text": "a" * 24})
    assert weight(table) == pytest.approx(8 + 32, abs=1)
    assert weight(table, table.assign(y=table["x"] + 1), {"result": lambda: table}) == pytest.approx(48, abs=1)
    assert weight(pd.Series([bytes([n % 256]) * MB for n in range(9)])) == pytest.approx(9, abs=0.1)


def test_the_least_recently_used_goes_and_what_is_in_use_stays(budget):
    def use(key):
        return weakref.ref(budget.kept(key, lambda: array(30)))

    def work():
        held = use("in use")
        with ThreadPoolExecutor() as others:
            return held, [others.submit(use, key).result() for key in "abcd"]

    held, others = budget.run(work)
    assert [value() is not None for value in (held, *others)] == [True, False, False, True, True]
    assert budget.kept_bytes <= budget.limit


def test_work_that_can_never_fit_is_refused_before_it_starts(budget):
    with pytest.raises(gw.InputError, match="needs about 110 MB of memory, and the app may use 100 MB"):
        budget.run(lambda: (budget.kept("table", lambda: array(60)), need(50 * MB, "A search")))


def test_work_that_would_deadlock_if_it_held_on_all_ends(budget, monkeypatch):
    monkeypatch.setattr(budget_module, "IN_USE_SECONDS", 0)
    loaded, lock, at_work, most = threading.Barrier(2), threading.Lock(), [], []

    def member(number):
        first = [number < 2]

        def work():
            table = budget.kept(number, lambda: array(45))
            if first.pop() if first else False:
                loaded.wait(WAIT)
            need(40 * MB, "A search")
            with lock:
                at_work.append(number)
                most.append(len(at_work))
            threading.Event().wait(0.02)
            at_work.remove(number)
            return len(table)

        return budget.run(work)

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(member, range(6), timeout=WAIT)) == [45 * MB] * 6
    assert max(most) == 1


def test_a_table_that_someone_drags_on_is_not_evicted_between_frames(budget, jobs, monkeypatch):
    monkeypatch.setattr(budget_module, "IN_USE_SECONDS", WAIT)
    monkeypatch.setattr(budget_module, "YIELD_SECONDS", WAIT)
    with as_user(1):
        table = weakref.ref(budget.kept("dragged", lambda: array(60)))
    other = ("open", lambda: len(budget.kept("other", lambda: array(60))))
    ask(jobs, *other, doing("Waiting for memory"))
    assert table() is not None
    monkeypatch.setattr(budget_module, "YIELD_SECONDS", 0)
    assert ask(jobs, *other) == 60 * MB


def test_work_runs_once_for_all_and_each_gets_only_their_own_answer(budget, jobs, release):
    runs = []

    def work():
        return current_user.get().id, budget.kept("shared", lambda: runs.append(search(budget, "x", release)()))

    for user, state in ((1, "Halfway"), (2, "Waiting for the same work")):
        with as_user(user):
            ask(jobs, "request", work, doing(state))
    release.set()
    for user in (2, 1):
        with as_user(user):
            assert ask(jobs, "request", work) == (user, None)
    assert runs == ["x"]


def test_a_full_queue_allocates_nothing_and_lets_a_file_open(budget, jobs, release, monkeypatch):
    monkeypatch.setattr(jobs_module, "ABANDONED_SECONDS", 10 * WAIT)
    states = ["Halfway"] * SEARCHES_AT_ONCE + ["Waiting for a turn"] * (MOST_PER_USER - SEARCHES_AT_ONCE)
    started = [ask(jobs, n, search(budget, n, release, 30), doing(state)) for n, state in enumerate(states)]
    with pytest.raises(gw.InputError, match="busy"):
        ask(jobs, "more", search(budget, "more", release))
    assert ask(jobs, "open", lambda: len(budget.kept("file", lambda: array(30)))) == 30 * MB
    for job in started:
        jobs.cancel(job.id)
    assert all(job.ended.wait(WAIT) for job in started)
    assert ask(jobs, "more", search(budget, "more", release), doing("Halfway"))


def test_a_search_that_waits_for_a_turn_keeps_its_place_for_memory(budget, jobs, release, monkeypatch):
    monkeypatch.setattr(jobs_module, "ABANDONED_SECONDS", 10 * WAIT)
    ask(jobs, 0, search(budget, 0, release, 40), doing("Halfway"))
    large = ("large", search(budget, "large", release, 70))
    ask(jobs, *large, doing("Waiting for memory"))
    ask(jobs, 1, search(budget, 1, release), doing("Halfway"))
    ask(jobs, *large, doing("Waiting for a turn"))
    load = ask(jobs, "load", lambda: len(budget.kept("load", lambda: array(40))), doing("Waiting for memory"))
    assert load != 40 * MB


def test_a_panic_ends_its_job(budget, jobs):
    def panic():
        raise SystemExit

    with pytest.raises(RuntimeError, match="SystemExit"):
        ask(jobs, "panic", lambda: budget.kept("panic", panic))


def test_finished_jobs_never_make_the_server_busy(budget, jobs):
    for n in range(200):
        assert ask(jobs, n, lambda n=n: budget.kept(n, lambda: n, search=True)) == n


def test_an_abandoned_search_gives_way(budget, jobs, release, monkeypatch):
    left = [ask(jobs, n, search(budget, n, release), doing("Halfway")) for n in range(SEARCHES_AT_ONCE)]
    monkeypatch.setattr(jobs_module, "ABANDONED_SECONDS", 0.5)
    assert ask(jobs, "next", lambda: budget.kept("next", lambda: "done", search=True)) == "done"
    assert any(job.ended.wait(0) for job in left)


@pytest.mark.parametrize("error", [MemoryError, gw.InputError, KeyError])
def test_work_that_fails_keeps_nothing(error, budget, jobs):
    made = []

    def make():
        made.append(weakref.ref(values := array(20)))
        raise error(len(values))

    with pytest.raises(error) as kept:
        ask(jobs, "load", lambda: budget.kept("table", make))
    assert (made[0](), kept.type) == (None, error)


def test_compared_tables_leave_memory(workspace, rng):
    def tiles():
        gc.collect()
        return sum(one.tiles.nbytes for one in gc.get_objects() if type(one) is Rows)

    client, before = owner_of(Workspace(replace(workspace.settings, memory=16 * MB))), tiles()
    table = pd.DataFrame(rng.normal(size=(60_000, 4)), columns=list("abcd")).assign(g=["x", "y"] * 30_000)
    dataset, other = uploaded(client, table), uploaded(client, table.head(99), "other.csv")
    for n in range(12):
        source = {"dataset": dataset, "recipe": [{"kind": "filter", "expression": f"a > -{n + 3}"}]}
        view = frame(client, edits=[{"name": "open", "value": source}])["view"]
        assert "panels" in frame(client, view=view, tab="compare", compare={"other": {"dataset": other}})
    assert tiles() - before < 16 * MB


def test_more_classes_than_results_were_ever_kept_are_drawn(client, rng):
    table = pd.DataFrame(rng.normal(size=(26 * 300, 3)), columns=list("abc")).assign(
        g=[f"g{n}" for n in range(26)] * 300
    )
    view, made = opened(client, uploaded(client, table))["view"], []
    with pytest.MonkeyPatch.context() as patch:
        density = Explorer.density
        patch.setattr(Explorer, "density", lambda *given, **named: made.append(1) or density(*given, **named))
        for _ in range(2):
            assert "class-25" in frame(client, view=view, tab="sections", sections={"mode": "classes"})["pictures"]
    assert len(made) == 26


def test_a_result_outlives_its_table(workspace):
    small = Workspace(replace(workspace.settings, memory=30 * MB))
    pollen = Source(dataset="pollen")
    table = weakref.ref(small.explorer(pollen))
    features = small.search(pollen, "survey", table().survey)
    small.budget.run(lambda: (small.search(pollen, "survey", None), need(29.9 * MB - footprint(features).rest, "Work")))
    assert (table(), small.search(pollen, "survey", None)) == (None, features)
