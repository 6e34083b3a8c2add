"""Makes chance and time repeat from one run of a probe to the next."""

from __future__ import annotations

import datetime
import functools
import os
import random
import sys
import time
import types
from typing import Any

_EPOCH = 1_750_000_000.0


def seed_randomness(name: str) -> None:
    """Seeded by the probe's name, so that two tests in one process still draw different ids."""
    random.seed(name)
    entropy = random.Random(name)
    vars(os)["urandom"] = vars(random)["_urandom"] = entropy.randbytes
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed(0)
    generator = getattr(sys.modules.get("torch"), "default_generator", None)
    if generator is not None:
        generator.manual_seed(0)


def clear_new_arrays() -> None:
    """`numpy.empty` holds whatever was in memory, which any edit changes. Numba knows it only as the original."""
    numpy = sys.modules.get("numpy")
    if numpy is None or "numba" in sys.modules:
        return

    def cleared(make: Any) -> Any:
        @functools.wraps(make)
        def empty(*arguments: Any, **choices: Any) -> Any:
            array = make(*arguments, **choices)
            if type(array) is numpy.ndarray and array.dtype.kind in "biufc":
                array.fill(0)
            return array

        return empty

    vars(numpy).update({name: cleared(vars(numpy)[name]) for name in ("empty", "empty_like") if name in vars(numpy)})


def freeze_clock(modules: list[types.ModuleType]) -> None:
    """The clock moves only by `time.sleep`, which returns at once.

    Tests keep the real clock: they may wait for it. So do the standard library's own timeouts.
    """
    slept = 0.0

    def now() -> float:
        return _EPOCH + slept

    def sleep(seconds: float) -> None:
        nonlocal slept
        slept += seconds

    class Imitation(type):
        def __instancecheck__(cls, value: Any) -> bool:
            return isinstance(value, cls.__mro__[1])

    real_datetime = datetime.datetime

    class FrozenDatetime(real_datetime, metaclass=Imitation):  # type: ignore[valid-type,misc]
        @classmethod
        def now(cls, tz: Any = None) -> Any:
            return real_datetime.fromtimestamp(now(), tz)

        @classmethod
        def utcnow(cls) -> Any:
            return cls.now(datetime.timezone.utc).replace(tzinfo=None)

    def at_now(convert: Any) -> Any:
        return lambda seconds=None: convert(now() if seconds is None else seconds)

    strftime = time.strftime
    clock = {
        "time": now,
        "time_ns": lambda: int(now() * 1e9),
        "sleep": sleep,
        "strftime": lambda form, moment=None: strftime(form, moment or time.localtime()),
        **{name: at_now(getattr(time, name)) for name in ("localtime", "gmtime", "ctime")},
    }
    stopwatches = {"monotonic": now, "perf_counter": now}
    project_time = types.ModuleType("time")
    vars(project_time).update({**vars(time), **clock, **stopwatches})
    stand_ins: dict[int, Any] = {id(getattr(time, n)): fake for n, fake in {**clock, **stopwatches}.items()}
    stand_ins.update({id(real_datetime): FrozenDatetime, id(time): project_time})
    for module in modules:
        for name, value in list(vars(module).items()):
            if id(value) in stand_ins:
                setattr(module, name, stand_ins[id(value)])
    for name in clock:  # so that patching `time.time` in a probe still reaches the project
        delattr(project_time, name)
    vars(project_time)["__getattr__"] = lambda name: getattr(time, name)
    vars(time).update(clock)
    vars(datetime)["datetime"] = FrozenDatetime
