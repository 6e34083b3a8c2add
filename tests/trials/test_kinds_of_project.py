"""The tests of each usual kind of project are found, and pass in the sandbox."""

import asyncio
import importlib.metadata
import sys

import pytest
from installed import Site

from tacitly import Options
from tacitly.api.launch import environment_for
from tacitly.trials.lab import Lab
from tacitly.trials.sandbox import has_own_loopback
from tacitly.trials.survey import take_survey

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
        from django.test import TestCase
        from shop.models import Order, takings

        class Takings(TestCase):
            def test_one(self):
                Order.objects.create(pence=3)
                self.assertEqual(takings(), 3)

            def test_none(self):
                self.assertEqual(takings(), 0)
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


def survey_of(repository, options=Options(), seconds=100):  # noqa: B008
    async def take():
        async with Lab(environment_for(repository, options)) as lab:
            survey = await take_survey(lab, seconds)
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
        ({**SHOP, "runtests.py": RUNTESTS}, DJANGO),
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
    assert (len(survey.tests), survey.failures, problems) == (2, {}, {})
    assert [path.rpartition("shop/")[2] for path in survey.lines] == ["models.py"]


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
    assert (len(survey.tests), len(survey.lines), survey.failures, problems) == (2, 2, {}, {})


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
    assert "1 did not pass. The commonest fails with AssertionError: no" in survey.summary()
    assert f"{40 - len(survey.tests)} were not reached in time" in survey.summary()
