import threading

import pytest

import gw_app as gw
from gw_app.lab.jobs import MOST_PER_USER, Jobs, Pending, new_shelf


def waiting_for(release, runs):
    def work(progress):
        runs.append(1)
        while not release.wait(0.005):
            progress(0.5, "Halfway")
        return "done"

    return work


def test_work_runs_once_and_reports_progress():
    jobs, shelf, release, runs = Jobs(), new_shelf(), threading.Event(), []
    with pytest.raises(Pending) as pending:
        jobs.result(shelf, "key", waiting_for(release, runs))
    assert pending.value.job.doing == "Halfway"
    release.set()
    assert jobs.result(shelf, "key", waiting_for(release, runs), None) == "done"
    assert runs == [1]


def test_cancel_stops_the_work_and_the_queue_is_bounded():
    jobs, shelf, release, started = Jobs(), new_shelf(), threading.Event(), []
    for key in range(MOST_PER_USER):
        with pytest.raises(Pending) as pending:
            jobs.result(shelf, key, waiting_for(release, []), 0)
        started.append(pending.value.job)
    with pytest.raises(gw.InputError, match="busy"):
        jobs.result(shelf, "one more", waiting_for(release, []), 0)
    for job in started:
        jobs.cancel(job.id)
    assert all(isinstance(job.outcome.exception(10), gw.InputError) for job in started)
