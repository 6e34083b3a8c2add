"""The project's interpreter and sandbox, set up to import a copy in place of the original."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from tacitly.project.digest import digest
from tacitly.project.repository import Repository, is_product_path
from tacitly.trials.copies import files_to_copy, import_roots
from tacitly.trials.interpreter import Interpreter
from tacitly.trials.sandbox import Sandbox, require_mechanism

# One thread each: a pool of threads does not survive a fork, and sums must repeat.
_FIXED_VARIABLES = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "TOKENIZERS_PARALLELISM": "false",
    "OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES",
    "HF_HUB_OFFLINE": "1",
    "MPLBACKEND": "agg",
    "PYTHONHASHSEED": "0",
    "TZ": "UTC",
}


@dataclass(frozen=True)
class Environment:
    repository: Repository
    interpreter: Interpreter
    sandboxed: bool = True
    memory_mb: int = 4096
    cluster: str | None = None
    """The address of a Ray cluster on which a lab's trials run."""
    variables: tuple[tuple[str, str], ...] = ()
    """The settings' own, for the project's code."""

    def __post_init__(self) -> None:
        # Refuses where there is no sandbox, before any question is paid for.
        require_mechanism(self.sandboxed)

    @cached_property
    def files(self) -> list[str]:
        return files_to_copy(self.repository)

    @cached_property
    def sources(self) -> list[str]:
        return [path for path in self.files if is_product_path(path)]

    @cached_property
    def _roots(self) -> list[str]:
        return import_roots(self.files)

    @cached_property
    def _importable(self) -> set[PurePosixPath]:
        """The project's modules, as paths from each of its import roots."""
        prefixes = [f"{root}/" if root else "" for root in self._roots]
        return {PurePosixPath(path[len(p) :]) for path in self.sources for p in prefixes if path.startswith(p)}

    def module_of(self, path: str) -> str:
        """The dotted name of a Python file, which need not exist any more."""
        root = max((root for root in self._roots if path.startswith(f"{root}/")), key=len, default="")
        return path[len(root) :].lstrip("/").removesuffix(".py").removesuffix("/__init__").replace("/", ".")

    def with_variables(self, command: Sequence[str | Path]) -> list[str | Path]:
        """They are set once the sandbox holds: a committed `LD_PRELOAD` must not reach what sets it up."""
        prefix = ["/usr/bin/env", *(f"{name}={value}" for name, value in self.variables)] * bool(self.variables)
        return [*prefix, *command]

    @cached_property
    def stamp(self) -> str:
        """Changes when the interpreter or a variable does, or a package is installed or removed."""
        times = [folder.stat().st_mtime_ns for folder in self.interpreter.site_folders if folder.exists()]
        return digest(self.interpreter.executable, self.sandboxed, times, *self.variables)

    @cached_property
    def own_names(self) -> set[str]:
        return {path.parts[0].removesuffix(".py") for path in self._importable}

    @cached_property
    def originals(self) -> tuple[Path, ...]:
        """Every place that holds the project's real source: the repository and installed copies of it."""
        sites, names = self.interpreter.site_folders, self._importable
        # A namespace folder may be shared with other distributions, so only the project's own parts go.
        packages = {name.parent for name in names if name.name == "__init__.py"}
        parts = {next((top for top in reversed(name.parents) if top in packages and top.parts), name) for name in names}
        installed = [site / part for site in sites for part in parts if (site / part).exists()]
        bytecode = [pyc for path in installed for pyc in path.parent.glob(f"__pycache__/{path.stem}.*.pyc")]
        return (self.repository.root, *sorted(installed), *bytecode)

    def sandbox(self, copy: Path, home: Path, *extra_roots: Path) -> Sandbox:
        roots = [*(copy / root for root in self._roots), *extra_roots]
        variables = {
            **_FIXED_VARIABLES,
            "PYTHONPATH": os.pathsep.join(map(str, roots)),
            "PATH": os.pathsep.join([str(self.interpreter.executable.parent), os.defpath]),
        }
        return Sandbox(
            home=home,
            writable=(copy,),
            readable=(*self.interpreter.folders, *extra_roots),
            hidden=self.originals,
            variables=variables,
            loopback=True,
            memory_mb=self.memory_mb,
            enforced=self.sandboxed,
        )
