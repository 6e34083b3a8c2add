"""The tests of each usual kind of project are found, and pass in the sandbox."""

import asyncio
import importlib.metadata
import sqlite3
import sys
from contextlib import closing
from dataclasses import replace

import pytest
from installed import Site

from tacitly import Options, Project
from tacitly.api.launch import environment_for
from tacitly.project.errors import TacitlyError
from tacitly.project.settings import Settings
from tacitly.trials.lab import Lab
from tacitly.trials.probes import Probe
from tacitly.trials.runtime.django_project import settings_module
from tacitly.trials.sandbox import has_own_loopback
from tacitly.trials.survey import Survey, extend_survey

DJANGO, PYTEST = ["django", "asgiref", "sqlparse"], ["pytest", "pluggy", "iniconfig", "packaging", "pygments"]
MANAGE = """
    import os, sys
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "site_.settings")
    from django.core.management import execute_from_command_line
    execute_from_command_line(sys.argv)
"""
SETTINGS = (
    "INSTALLED_APPS = ['shop']\nDATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': 'real.db'}}\n"
)
SHOP = {
    "site_/__init__.py": "",
    "site_/settings.py": SETTINGS,
    "shop/__init__.py": "",
    "shop/models.py": """
        from django.db import models

        class Order(models.Model):
            pence = models.IntegerField()

        def takings():
            return sum(order.pence for order in Order.objects.all())
    """,
    "shop/tests.py": """
        from django.contrib.auth.hashers import make_password
        from django.test import TestCase
        from shop.models import Order, takings

        class Takings(TestCase):
            def test_one(self):
                Order.objects.create(pence=3)
                self.assertEqual(takings(), 3)

            def test_none(self):
                self.assertEqual(takings(), 0)
                self.assertRegex(make_password("x"), "^md5")
    """,
}
# Its connection stands for one to a server, which the sandbox cannot reach.
ON_A_SERVER = {
    "site_/settings.py": SETTINGS.replace("django.db.backends.sqlite3", "site_.server"),
    "site_/server/__init__.py": "",
    "site_/server/base.py": """
        from django.db.backends.sqlite3 import base

        class DatabaseWrapper(base.DatabaseWrapper):
            def get_new_connection(self, _):
                raise OSError("no server")
    """,
}
RUNTESTS = """
    import django
    from django.conf import settings
    from django.test.utils import get_runner
    settings.configure(INSTALLED_APPS=["shop"], DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3"}})
    django.setup()
    get_runner(settings)().run_tests(["shop"])
"""
PYTEST_DJANGO = [*DJANGO, *PYTEST, "pytest-django"]


def python_with(folder, names):
    """An environment with only these of our own packages."""
    site = Site(folder)
    for distribution in map(importlib.metadata.distribution, names):
        for top in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
            (site.folder / top).symlink_to(distribution.locate_file(top))
    (site.folder / "ours.pth").write_text(f"{sys.prefix}\n")  # lets the sandbox follow those links
    return site.options


def survey_of(repository, options, seconds=100, survey=None):
    survey = survey or Survey()

    async def take():
        async with Lab(environment_for(repository, options)) as lab:
            await extend_survey(survey, lab, seconds)
            async with lab.runner() as runner:
                return survey, runner.problems

    return asyncio.run(take())


@pytest.fixture
def ours():
    return Options(python=sys.executable)


@pytest.mark.parametrize(
    ("files", "packages"),
    [
        ({**SHOP, **ON_A_SERVER, "manage.py": MANAGE}, DJANGO),
        ({**SHOP, "runtests.py": RUNTESTS, "shop/test_setup.py": "import django\ndjango.setup()"}, DJANGO),
        ({f"backend/{path}": text for path, text in {**SHOP, "manage.py": MANAGE}.items()}, DJANGO + PYTEST),
        (
            {**SHOP, **ON_A_SERVER, "tox.ini": "[testenv]\nsetenv =\n  DJANGO_SETTINGS_MODULE = site_.settings"},
            PYTEST_DJANGO,
        ),
    ],
    ids=["manage.py", "runtests.py", "in a folder, with plain pytest", "pytest-django"],
)
def test_django(files, packages, make_repository, tmp_path):
    survey, problems = survey_of(make_repository(files), python_with(tmp_path / "env", packages))
    assert (len(survey.tests), survey.others, problems) == (2, {}, {})
    assert [path.rpartition("shop/")[2] for path in survey.lines] == ["models.py"]


@pytest.mark.parametrize(
    ("files", "module"),
    [
        ({"pytest.ini": "# DJANGO_SETTINGS_MODULE = old\nDJANGO_SETTINGS_MODULE=a.b", "manage.py": MANAGE}, "a.b"),
        ({"pyproject.toml": 'addopts = "--ds=config.test --reuse-db"'}, "config.test"),
        ({"tox.ini": "passenv = DJANGO_SETTINGS_MODULE, CI\nsetenv = DJANGO_SETTINGS_MODULE = a.{env:DB}"}, ""),
        ({"manage.py": MANAGE, "Makefile": "DJANGO_SETTINGS_MODULE ?= live"}, "site_.settings"),
        ({"manage.py": "if 'DJANGO_SETTINGS_MODULE' not in e: e.setdefault('DJANGO_SETTINGS_MODULE', name)"}, ""),
        ({"example_project/manage.py": MANAGE, "docs/manage.py": MANAGE}, ""),
        ({"democracy/manage.py": MANAGE}, "site_.settings"),
        ({"runtests.py": "os.environ['DJANGO_SETTINGS_MODULE'] = 'tests.settings'"}, "tests.settings"),
        ({".github/workflows/ci.yml": "env:\n  DJANGO_SETTINGS_MODULE: a.ci"}, "a.ci"),
    ],
)
def test_the_name_of_djangos_settings_is_read(files, module, make_repository, monkeypatch):
    monkeypatch.chdir(make_repository(files, git=False).root)
    assert settings_module() == module


SET_UP = "import os, django\nos.environ['DJANGO_SETTINGS_MODULE'] = 'site_.settings'\ndjango.setup()\n"
WIPE = "from django.db import connection\nconnection.cursor().execute('drop table if exists shop_order')\n"


def probe_once(repository, options, code):
    async def run():
        async with Lab(environment_for(repository, options)) as lab, lab.runner() as runner:
            [ran] = await runner.run([Probe("probe", code)], timeout=30)
            return ran.seen["outcome"], list(runner.problems)

    return asyncio.run(run())


@pytest.mark.parametrize(
    ("files", "code", "problems"),
    [
        ({"manage.py": MANAGE}, WIPE, ["Django"]),
        ({"conftest.py": SET_UP + WIPE}, WIPE, []),
        ({}, SET_UP + WIPE, []),
        ({}, SET_UP + "django.db.connection.settings_dict['NAME'] = django.conf.settings.REAL\n" + WIPE, []),
    ],
    ids=["the test command fails", "conftest.py", "a probe", "settings edited later"],
)
def test_a_real_database_is_untouched_without_the_sandbox(files, code, problems, make_repository, tmp_path):
    real = tmp_path / "real.db"
    with closing(sqlite3.connect(real)) as database:
        database.execute("create table shop_order (id)")
    before = real.read_bytes()
    settings = f"REAL = {str(real)!r}\nTEST_RUNNER = 'missing.Runner'\n" + SETTINGS.replace("'real.db'", "REAL")
    repository = make_repository({**SHOP, "shop/tests.py": "", "site_/settings.py": settings, **files})
    options = replace(python_with(tmp_path / "env", DJANGO + PYTEST), sandbox=False)
    assert probe_once(repository, options, code) == ("passes", problems)
    assert real.read_bytes() == before


CONFIGURE = "from django.conf import settings\nsettings.configure(OWN=1)\n"
LIBRARY = {
    "lib/__init__.py": "def f():\n    return 1",
    "tests/test_a.py": "import lib\ndef test_a(): assert lib.f()",
}


@pytest.mark.parametrize(
    "files",
    [
        {"manage.py": MANAGE, "site_/settings.py": "", "tests/__init__.py": CONFIGURE},
        {"runtests.py": CONFIGURE + "from pytest import main\nraise SystemExit(main([]))"},
        {
            "pytest.ini": "[pytest]\naddopts = --import-mode=importlib",
            "conftest.py": "import lib",
            "tests/test_a.py": "",
            "tests/lib/__init__.py": "",
            "tests/lib/test_b.py": "from lib import f\ndef test_b(): assert f()",
        },
    ],
    ids=["tests configure Django", "runtests.py calls pytest", "tests mirror the package"],
)
def test_a_library(files, make_repository, ours):
    survey, problems = survey_of(make_repository({**LIBRARY, **files}), ours)
    assert (len(survey.tests), list(survey.lines), problems) == (1, ["lib/__init__.py"], {})


def test_probes_run_though_manage_py_kills_the_process(make_repository, ours):
    repository = make_repository({**LIBRARY, "manage.py": "import django.conf, os\nos._exit(1)"})
    assert probe_once(repository, ours, "import lib") == ("passes", ["tests"])


def test_settings_that_need_a_variable_are_told_where_it_goes(make_repository, tmp_path):
    settings = f"import os\nSECRET_KEY = os.environ['SECRET_KEY']\n{SETTINGS}"
    repository = make_repository({**SHOP, "manage.py": MANAGE, "site_/settings.py": settings})
    options = python_with(tmp_path / "env", DJANGO)
    [tests] = [check for check in Project(repository.root).doctor(options) if check.name == "tests"]
    assert not tests.ok and "KeyError: 'SECRET_KEY'" in tests.detail and "[variables]" in tests.detail
    repository.state_path("config.toml").write_text('[variables]\nSECRET_KEY = "for tests"\n')
    assert all(check.ok for check in Project(repository.root).doctor(options))


@pytest.mark.parametrize("is_package", [True, False])
def test_each_project_of_a_monorepo_has_its_own_tests_folder(is_package, make_repository, ours):
    files, helpers = {}, "tests.helpers" if is_package else "helpers"
    for name in ("left", "right"):
        files |= {
            f"libs/{name}-lib/pyproject.toml": "",
            f"libs/{name}-lib/src/acme/{name}/__init__.py": f"def name():\n    return {name!r}",
            f"libs/{name}-lib/tests/helpers.py": f"NAME = {name!r}",
            f"libs/{name}-lib/tests/conftest.py": f"import pytest\n@pytest.fixture\ndef own(): return {name!r}",
            f"libs/{name}-lib/tests/test_name.py": f"""
                from acme.{name} import name
                from {helpers} import NAME

                def test_name(own):
                    import {helpers} as late
                    assert name() == own == NAME == late.NAME
            """,
            **{f"libs/{name}-lib/tests/__init__.py": "" for _ in range(is_package)},
        }
    survey, problems = survey_of(make_repository(files), ours)
    assert (len(survey.tests), len(survey.lines), survey.others, problems) == (2, 2, {}, {})


def test_the_configuration_of_the_only_python_project_is_read(make_repository, ours):
    files = {"api/pytest.ini": "[pytest]\npython_functions = check_*", "api/tests/test_a.py": "def check_it(): pass"}
    assert survey_of(make_repository(files), ours)[0].tests == ["api/tests/test_a.py::check_it"]


@pytest.mark.skipif(not has_own_loopback(), reason="no network namespaces here")
def test_a_test_may_serve_on_loopback(make_repository, ours):
    test = """
        import asyncio

        async def talk():
            server = await asyncio.start_server(lambda _, writer: writer.write(b"hello\\n"), "127.0.0.1", 0)
            reader, _ = await asyncio.open_connection(*server.sockets[0].getsockname())
            return await reader.readline()

        def test_it():
            assert asyncio.run(talk()) == b"hello\\n"
    """
    assert survey_of(make_repository({"test_a.py": test}), ours)[0].tests == ["test_a.py::test_it"]


def test_slow_tests_do_not_use_up_the_time_and_what_is_left_is_said(make_repository, ours):
    slow = "import pytest, time\n@pytest.mark.parametrize('n', range(40))\ndef test_it(n): time.sleep(0.2)"
    other = "import pytest\ndef test_fails(): assert 0, 'no'\ndef test_skips(): pytest.skip()"
    survey, _ = survey_of(make_repository({"test_a.py": other, "test_slow.py": slow}), ours, seconds=1)
    assert len(survey.tests) < 20
    assert "1 did not pass: fails with AssertionError: no" in survey.summary()
    assert f"{40 - len(survey.tests)} were not reached in time" in survey.summary()


def test_an_uninitialised_array_is_the_same_in_every_trial(make_repository, ours):
    test = """
        import numpy

        def test_it():
            numpy.full(9, 7.0)
            assert not numpy.empty(9).any() and numpy.empty(1, object)[0] is None
    """
    assert survey_of(make_repository({"test_a.py": test}), ours)[0].tests == ["test_a.py::test_it"]


def test_a_further_survey_adds_to_the_first(make_repository, ours):
    files = {
        "a.py": "def f():\n    return 1",
        "test_a.py": "from a import f\ndef test_new(): f()\ndef test_old(): 1 / 0",
    }
    survey = Survey(2, ["test_a.py::test_old"], [0.1], {"a.py": {2: "1"}})
    survey_of(make_repository(files), ours, survey=survey)
    assert (survey.tests[1], survey.running("a.py", 2), survey.others, survey.unreached) == (
        "test_a.py::test_new",
        3,
        {},
        0,
    )


def test_doctor_names_an_error_once_with_its_remedy_and_passes_over_what_is_not_the_product(make_repository, ours):
    chores = (".github/make.py", "fuzz/packets.py", "shop-api/setup.py", "shop-api/examples/a.py", "legacy/old.py")
    broken = dict.fromkeys(("shop/a.py", "shop/scripts/b.py", *chores), "import stripe_x\ndef f(): ...")
    tests = "import pytest\ndef test_a(): pytest.skip('no engine')\ndef test_b(): ..."
    files = {**broken, "shop/c.py": "def f(): ...", "test_a.py": tests, ".tacitly/config.toml": 'exclude = ["legacy"]'}
    checks = {check.name: check.detail for check in Project(make_repository(files).root).doctor(ours)}
    assert checks["tests"].endswith("1 of 2 sampled pass, and 1 skip themselves")
    assert checks["imports"].startswith("1 of 3 modules import\nshop/a.py and 1 more: ModuleNotFoundError")
    assert "--python" in checks["imports"]


@pytest.mark.parametrize(
    "text", ["variables = 1", "variables.PATH = 'x'", "variables.DEBUG = true", "variables.'A=B' = ''"]
)
def test_bad_variables_are_refused(make_repository, text):
    with pytest.raises(TacitlyError, match="variable"):
        Settings.load(make_repository({".tacitly/config.toml": text}))


def test_a_module_that_only_a_test_imports_is_surveyed_in_every_batch(make_repository, ours):
    test = """
        from unittest import mock
        def test_it():
            with mock.patch("builtins.open", mock.mock_open()):
                import late
            assert late.f() == 1
    """
    files = {"late.py": "def f():\n    return 1\n", "bad.py": "def (", **{f"test_{n}.py": test for n in range(3)}}
    survey, _ = survey_of(make_repository(files), ours)
    assert survey.lines == {"late.py": {2: "7"}}
