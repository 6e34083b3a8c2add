"""What to do about the usual reasons for which a project's code does not run in the sandbox."""

import re
from collections.abc import Iterable

from tacitly.trials.environment import Environment

_VARIABLES = "under [variables] in .tacitly/config.toml"
_REMEDIES = {
    r"No module named|PackageNotFoundError|fixture '.*' not found|unrecognized arguments|[Rr]equired plugins": (
        "Install the project and what its tests need in {python}, or name another environment with --python."
    ),
    r"DJANGO_SETTINGS_MODULE|AppRegistryNotReady|[Ss]ettings.* not configured": (
        f"Name Django's test settings as DJANGO_SETTINGS_MODULE {_VARIABLES}."
    ),
    r"KeyError: '[A-Z][A-Z\d_]+'|[Ee]nvironment variable|UndefinedValueError|validation errors? for \w*Settings": (
        f"Your variables and .env are not passed on. Give test values, never secrets, {_VARIABLES}."
    ),
    r"\bDjango: .*(OperationalError|NotSupportedError)": (
        f"Django's databases are SQLite here. Name settings that allow it as DJANGO_SETTINGS_MODULE {_VARIABLES}."
    ),
    r"PermissionError|gaierror|ConnectionRefused|ConnectError|ConnectionError|unreachable|could not bind": (
        "The sandbox has no network and none of your files. For code that you trust, --no-sandbox lifts that, "
        "but the tests would then reach your real services, and could change or delete their data."
    ),
}


def remedies(problems: Iterable[str], environment: Environment) -> list[str]:
    text, python = "\n".join(problems), environment.interpreter.executable
    return [remedy.format(python=python) for sign, remedy in _REMEDIES.items() if re.search(sign, text)]
