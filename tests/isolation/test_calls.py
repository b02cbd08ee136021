import ctypes
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from arena.isolation.calls import each
from arena.isolation.stopped import Stopped
from tests.execution.tables import alive, wait_until

LEFT_BEHIND = []


def act(deed):
    match deed:
        case "spin":
            while True:
                pass
        case "sleep":
            time.sleep(3600)
        case "exit":
            sys.exit(3)
        case "segfault":
            ctypes.string_at(0)
        case "swell":
            kept = []
            while True:
                kept.append(b"x" * (1 << 20))
                time.sleep(0)
        case "set a trap":
            LEFT_BEHIND.append(deed)
        case "step" if LEFT_BEHIND:
            os.abort()
    return deed


def test_each_failure_costs_only_its_own_result():
    results = each(act, ["a", "spin", "sleep", "b", "exit", "segfault", "c"], timeout=0.3)
    statuses = [result.status if isinstance(result, Stopped) else result for result in results]
    assert statuses == ["a", "timeout", "timeout", "b", "error", "crash", "c"]
    assert "in act" in results[5].traceback


def test_memory_is_limited():
    [result] = each(act, ["swell"], timeout=60, memory=200 << 20)
    assert result.status == "crash"
    assert "210 MB" in result.error


def test_an_item_is_not_blamed_for_an_earlier_one():
    assert each(act, ["set a trap", "step"], timeout=60) == ["set a trap", "step"]


def test_calls_that_are_apart_overlap_and_share_nothing(tmp_path):
    def meet(name):
        LEFT_BEHIND.append(name)
        (tmp_path / name).touch()
        while len(list(tmp_path.iterdir())) < 3:
            time.sleep(0.01)
        return LEFT_BEHIND

    assert each(meet, "abc", timeout=20, apart=True) == [["a"], ["b"], ["c"]]


def test_a_crash_is_placed_in_a_file_whose_name_is_not_ascii():
    code = "import os\nos.abort()"
    [result] = each(lambda name: exec(compile(code, name, "exec")), ["José/学生.py"], timeout=60)
    assert result.frames[0] == ("José/学生.py", 2, "<module>")


@pytest.mark.parametrize("as_ray_does", [False, True])
def test_no_child_outlives_an_owner_that_is_killed(tmp_path, as_ray_does):
    script = """
import subprocess, sys
from arena.isolation.calls import each

def spin(flag):
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"])
    open(flag, "w").close()
    while True:
        pass

each(spin, [sys.argv[1]], timeout=300)
"""
    with psutil.Popen([sys.executable, "-c", script, tmp_path / "flag"], stdin=subprocess.DEVNULL) as owner:
        try:
            wait_until((tmp_path / "flag").exists)
            family = owner.children(recursive=True)
            if as_ray_does:  # it kills a worker's children outright, so that they clean nothing up
                owner.children()[0].kill()
        finally:
            owner.send_signal(signal.SIGKILL)
    assert len(family) == 3
    wait_until(lambda: not any(map(alive, family)), seconds=20)
