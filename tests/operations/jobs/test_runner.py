import threading
from datetime import UTC, datetime, timedelta

from tests.support.clock import eventually, soon, wait_until
from varstack.operations.jobs import runner
from varstack.operations.jobs.runner import Runner
from varstack.store.jobs import Job, claim, ensure_job, release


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
    monkeypatch.setattr(runner, "LEASE", timedelta(0))
    queue(service, "a")
    jobs = Runner(service, {"test": handler})

    drain(jobs)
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
