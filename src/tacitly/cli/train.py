"""`train`: making a small model the refiner."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tacitly.cli.shared import json_option, project, say, show
from tacitly.practice.options import DEFAULT_JOBS, DEFAULT_TOKENS, Options
from tacitly.training.recipe import (
    DEFAULT_HELD_OUT,
    DEFAULT_MODEL,
    DEFAULT_REWARD_MODEL,
    DEFAULT_TRACES,
    GrpoRecipe,
    Recipe,
    SftRecipe,
    Trained,
)

if TYPE_CHECKING:
    from tacitly.training.training import Training

Command = Callable[..., None]
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_traces_option = click.option("--traces", type=_FILE, help="A file from `train traces --out`.")
_reward_option = click.option(
    "--reward-model", default=DEFAULT_REWARD_MODEL, metavar="NAME", help="A cross-encoder, or a SPEC as for `learn`."
)


def _with(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


_answerer_options = _with(
    click.option("--base-url", metavar="URL", help="The address of an OpenAI-compatible server."),
    click.option("--max-tokens", default=DEFAULT_TOKENS, help="Ask nothing more once this many are spent."),
    click.option("--jobs", default=DEFAULT_JOBS, help="Questions in flight at once."),
    click.option("--no-sandbox", is_flag=True, help="Run a headless agent unconfined."),
)


def _recipe_options(defaults: Recipe, model: str) -> Callable[[Command], Command]:
    return _with(
        click.option("--model", metavar="NAME", show_default=model, help="A Hugging Face model, or a folder."),
        _traces_option,
        click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="Where the adapter goes."),
        click.option("--epochs", default=float(defaults.epochs), help="Passes over the traces."),
        click.option("--steps", type=int, help="Take this many steps instead."),
        click.option("--batch", default=defaults.batch, help="Prompts a step, on each device."),
        click.option("--micro-batch", type=int, show_default="1, or 4 on a GPU", help="Sequences in memory at once."),
        click.option("--learning-rate", default=defaults.learning_rate),
        click.option("--rank", default=defaults.rank, help="Of a new LoRA adapter."),
        click.option("--save-every", default=defaults.save_every, help="Steps between checkpoints."),
        click.option("--seed", default=defaults.seed),
        click.option("--restart", is_flag=True, help="Replace the run in --out; do not resume it."),
    )


@click.group()
def train() -> None:
    """Train a small model to refine what `retrieve` finds."""


@train.command()
@click.option("--model", metavar="SPEC", help="A teacher that writes them; as for `learn`.")
@click.option("--count", default=DEFAULT_TRACES, help="Use at most this many cases.")
@click.option("--held-out", default=DEFAULT_HELD_OUT, help="The share that is kept for measuring.")
@click.option("--seed", default=0)
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Where the traces go.")
@_answerer_options
@json_option
def traces(count: int, held_out: float, seed: int, out: Path | None, as_json: bool, **choices: Any) -> None:
    """Make reasoning traces from the library's cases. Without --model, derive them from what each case uses."""
    traced = _training(out).traces(count, held_out, seed, _options(choices, choices["model"]))
    show(as_json, traced, traced.text)


@train.command()
@_recipe_options(SftRecipe(), DEFAULT_MODEL)
@json_option
def sft(traces: Path | None, out: Path | None, restart: bool, as_json: bool, **choices: Any) -> None:
    """Tune a LoRA adapter on the traces. Run it again to resume."""
    _show(as_json, _training(traces).sft(SftRecipe(**choices), out, restart))


@train.command()
@_recipe_options(GrpoRecipe(), "the result of `train sft`")
@click.option("--generations", default=GrpoRecipe.generations, help="Rollouts from each prompt.")
@click.option("--temperature", default=GrpoRecipe.temperature)
@_reward_option
@_answerer_options
@json_option
def grpo(traces: Path | None, out: Path | None, restart: bool, as_json: bool, **choices: Any) -> None:
    """Improve the adapter by rollouts that really search, and their rewards. Run it again to resume."""
    options = _options(choices)
    _show(as_json, _training(traces).grpo(GrpoRecipe(**choices), out, restart, options))


@train.command()
@click.argument("models", nargs=-1)
@_traces_option
@_reward_option
@_answerer_options
@json_option
def measure(models: tuple[str, ...], traces: Path | None, reward_model: str, as_json: bool, **choices: Any) -> None:
    """Compare MODELS, or the adapters trained here, with no refinement on the held-out tasks."""
    from tacitly.training.measure import table

    rows = _training(traces).measure(models, None, reward_model, _options(choices))
    show(as_json, {"refiners": rows}, lambda: table(rows))


def _training(traces: Path | None) -> "Training":
    from tacitly.training.training import Training

    return Training(project().repository, say, traces)


def _options(choices: dict[str, Any], model: str | None = None) -> Options:
    """Takes the answerer's choices out of `choices`."""
    own = {name: choices.pop(name) for name in ("base_url", "max_tokens", "jobs")}
    return Options(model=model, sandbox=not choices.pop("no_sandbox"), **own)


def _show(as_json: bool, trained: Trained) -> None:
    if trained.is_main:
        show(as_json, trained, trained.text)


COMMANDS = [train]
