"""The dispatcher, with workers that are lost or never come up on cue."""

import threading
from concurrent.futures import CancelledError
from contextlib import closing

import pytest

from arena import InputError
from arena.execution.dispatcher import Dispatcher
from arena.execution.progress import Silent
from arena.execution.worker import Worker, WorkerLost
from tests.execution.tables import wait_until


class Scripted(Worker):
    """Answers so many calls and is then lost. With None it waits for a CPU until it is killed."""

    def __init__(self, answers):
        self.answers, self.killed = answers, threading.Event()

    def connect(self):
        if self.answers is None:
            self.killed.wait()
            raise WorkerLost("killed")

    def call(self, method, item):
        if not self.answers:
            raise WorkerLost("its node is gone")
        self.answers -= 1
        return 12 // item

    def kill(self):
        self.killed.set()


def dispatcher_of(*answers, size=lambda: 1):
    workers = [Scripted(each) for each in answers]
    return closing(Dispatcher(iter(workers).__next__, size, Silent())), workers


def divide(dispatcher, items):
    return [dispatcher.submit(lambda worker, item=item: worker.call("divide", item)) for item in items]


def test_a_lost_workers_task_goes_to_one_that_is_up_and_not_to_its_replacement():
    running, workers = dispatcher_of(0, 9, None, size=lambda: 2)
    workers[1].connect = workers[0].killed.wait  # so that the first task is sure to be lost
    with running as dispatcher:
        futures = divide(dispatcher, [1, 2, 0, 3, 4])
        assert isinstance(futures.pop(2).exception(30), ZeroDivisionError)
        assert [future.result(30) for future in futures] == [12, 6, 4, 3]
    assert all(worker.killed.is_set() for worker in workers[:2])


def test_it_gives_up_only_when_workers_finish_nothing():
    with dispatcher_of(*[1] * 30, *[0] * 30)[0] as dispatcher:
        futures = divide(dispatcher, [1] * 31)
        errors = [future.exception(30) for future in futures]
        (error,) = filter(None, errors)
        assert isinstance(error, InputError) and "its node is gone" in str(error)
        with pytest.raises(InputError):
            divide(dispatcher, [1])


def test_it_takes_on_workers_as_cpus_come_and_closing_ends_what_waits():
    wanted = [1]
    with dispatcher_of(None, 1, None, size=lambda: wanted[0])[0] as dispatcher:
        first, second = divide(dispatcher, [1, 2])
        wanted[0] = 2
        assert first.result(30) == 12
        wait_until(lambda: not dispatcher.ready)
    with pytest.raises(CancelledError):
        second.result(0)
