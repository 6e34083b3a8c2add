"""Runs pytest and writes down which code called which. It runs in the project's own interpreter.

Usage, from the project's root: python graph_recorder.py OUTPUT.json [PYTEST ARGUMENTS]
"""

import json
import os
import sys
import threading
from functools import cache
from inspect import CO_OPTIMIZED

import pytest

ROOT = os.getcwd() + os.sep
calls = set()


@cache
def own_path(filename):
    is_own = filename.startswith(ROOT) and filename.endswith(".py") and "site-packages" not in filename
    return filename[len(ROOT) :] if is_own else None


def place(code):
    """Module and class bodies have no place: they are not functions."""
    return code.co_flags & CO_OPTIMIZED and (own_path(code.co_filename), code.co_firstlineno, code.co_name)


def profile(frame, event, _):
    if event == "call" and own_path(frame.f_code.co_filename):
        # A call that passes through someone else's code counts from the project's nearest frame.
        caller = frame.f_back
        while caller and not own_path(caller.f_code.co_filename):
            caller = caller.f_back
        calls.add((caller and place(caller.f_code), place(frame.f_code)))


class Profiler:
    # Python removes the profiler whenever it raises, as it does in a test of the recursion limit.
    def pytest_runtest_setup(self):
        threading.setprofile(profile)
        sys.setprofile(profile)


if __name__ == "__main__":
    sys.path[:1] = [ROOT, ROOT + "src"]
    pytest.main(["-q", "-p", "no:cacheprovider", *sys.argv[2:]], plugins=[Profiler()])
    sys.setprofile(None)
    with open(sys.argv[1], "w") as output:
        json.dump([call for call in list(calls) if call[1]], output)
