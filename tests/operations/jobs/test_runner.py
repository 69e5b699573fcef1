import threading
from datetime import UTC, datetime, timedelta

from tests.support.clock import eventually, soon, wait_until
from varstack.operations.changes.outbox import ANNOUNCEMENT
from varstack.operations.jobs import runner
from varstack.operations.jobs.runner import Runner
from varstack.operations.webhooks.delivering import fan_out
from varstack.store.jobs import MOST_UNFINISHED_TRIES, Job, claim, ensure_job, release
from varstack.store.webhooks import queue_of


def queue(service, *places):
    for number, name in enumerate(places):
        ensure_job(service.store.database, Job(f"job-{number}", "test", name, datetime.now(UTC)))


def drain(*runners):
    for thread in [thread for each in runners for thread in each.tick()]:
        thread.join()


def test_each_job_goes_to_one_of_many_runners(service, open_service):
    done = []
    queue(service, *"abc" * 10)
    runners = [Runner(open_service(), {"test": lambda _, job: done.append(job.id)}) for _ in range(3)]

    drain(*runners)
    drain(*runners)

    assert sorted(done) == sorted(f"job-{number}" for number in range(30))


def test_a_job_whose_holder_died_runs_again_when_its_lease_ends(service):
    done, database = [], service.store.database
    queue(service, "a")
    lost = claim(database, "a", datetime.now(UTC), end := soon())
    jobs = Runner(service, {"test": lambda _, job: done.append(job.tries) or soon(3600)})

    drain(jobs)
    assert done == []
    wait_until(end)
    drain(jobs)
    release(database, lost, None)

    assert done == [2]
    assert claim(database, "a", soon(4000), soon(5000)).tries == 3


def test_a_failure_is_logged_without_its_message_and_tried_again(service, caplog, monkeypatch):
    def handler(_, job):
        tries.append(job.tries)
        if job.tries == 1:
            raise ValueError("".join(["hun", "ter2"]))

    tries = []
    monkeypatch.setattr(runner, "LEASE", timedelta(seconds=0.2))
    queue(service, "a")
    jobs = Runner(service, {"test": handler})

    drain(jobs)
    wait_until(soon(0.2))
    drain(jobs)

    assert (tries, "a job failed: ValueError" in caplog.text, "hunter2" in caplog.text) == (
        [1, 2],
        True,
        False,
    )


def test_a_slow_job_delays_only_its_own_queue(service):
    done, go_on = [], threading.Event()

    def handler(_, job):
        assert job.queue != "slow" or go_on.wait(30)
        done.append(job.queue)

    queue(service, "slow", "quick", "quick")
    threads = Runner(service, {"test": handler}).tick()

    eventually(lambda: done == ["quick", "quick"])
    go_on.set()
    for thread in threads:
        thread.join()
    assert done[2:] == ["slow"]


def test_a_job_that_outlasts_its_lease_runs_once(service, open_service, monkeypatch):
    def handler(_, job):
        started.append(job.tries)
        assert go_on.wait(30)

    started, go_on = [], threading.Event()
    monkeypatch.setattr(runner, "LEASE", timedelta(seconds=1.5))
    rival = Runner(open_service(), {"test": handler})
    queue(service, "a")
    threads = Runner(service, {"test": handler}).tick()
    eventually(lambda: started)

    wait_until(soon(2))
    threads += rival.tick()
    go_on.set()
    for thread in threads:
        thread.join()

    assert (started, claim(service.store.database, "a", soon(60), soon(90))) == ([1], None)


def lose_leases(service, name, times):
    """As if each holder was killed."""
    for _ in range(times):
        assert claim(service.store.database, name, datetime.now(UTC), datetime.now(UTC))


def test_a_job_that_never_finishes_has_a_last_try(service, caplog):
    done = []
    queue(service, "last", "over")
    lose_leases(service, "last", MOST_UNFINISHED_TRIES - 1)
    lose_leases(service, "over", MOST_UNFINISHED_TRIES)

    drain(Runner(service, {"test": lambda _, job: done.append((job.queue, job.is_last_try))}))

    assert (done, "a job was given up after 10 tries: test job-1" in caplog.text) == ([("last", True)], True)
    assert claim(service.store.database, "over", soon(60), soon(90)) is None


def test_a_job_that_finishes_may_run_any_number_of_times(service):
    done = []
    queue(service, "a")

    drain(
        Runner(
            service, {"test": lambda _, job: done.append(job.tries) or (soon(0) if job.tries < 15 else None)}
        )
    )

    assert len(done) == 15


def test_an_event_whose_effects_cannot_be_worked_out_is_sent_without_them(team, service):
    team.put("/webhooks/chat", {"url": "https://chat.invalid/hook"}).ok()
    team.patch_set("prod/main", {"size": {"value": 4}}).ok()
    lose_leases(service, ANNOUNCEMENT, MOST_UNFINISHED_TRIES - 1)

    drain(Runner(service, {ANNOUNCEMENT: fan_out}))

    data = claim(service.store.database, queue_of("chat"), soon(), soon()).payload["notice"]["data"]
    assert (data["environments"], data["affected"], data["truncated"]) == (["prod"], [], True)


def test_a_job_that_a_wrong_clock_put_off_runs_now_unless_it_is_scheduled(service):
    done = []
    for kind in ("prompt", "scheduled"):
        ensure_job(service.store.database, Job(kind, kind, kind, soon(30 * 24 * 3600)))
    handlers = dict.fromkeys(("prompt", "scheduled"), lambda _, job: done.append(job.kind))

    drain(Runner(service, handlers, scheduled=["scheduled"]))

    assert done == ["prompt"]
