"""The examples at the end of each command's help."""

import click

_EXAMPLES = {
    "": [
        "doctor                        # will it work here?",
        "learn                         # practise by drills, with no model",
        "learn --model agent:claude    # practise with a coding agent",
        "install claude                # tell your agent the lessons as it works",
        "brief app/orders.py:40-80     # what an agent would be told there",
    ],
    "learn": ["learn --minutes 10", "learn --model agent:claude --only Cart.add Cart.total"],
    "solve": ['solve "Implement Cart.drop" --model agent:claude > change.diff'],
    "doctor": ["doctor", "doctor --python ~/envs/shop --model agent:claude"],
    "brief": ["brief Cart.add", "brief shop/cart.py:40-80", 'brief "Let a cart hold gift cards"'],
    "lessons": ["lessons", "lessons --anchor Cart.add"],
    "lessons add": ['lessons add --anchor Cart.add --trigger "Changing prices" --content "Reset _sum."'],
    "lessons show": ["lessons show 1619a"],
    "lessons retire": ["lessons retire 1619a"],
    "lessons confirm": ["lessons confirm 1619a"],
    "lessons export": ["lessons export", "lessons export --rules cursor --write"],
    "check": ["check", "check --base origin/main"],
    "verify": ["verify", "verify --all"],
    "report": ["report --open", "report -o lessons.html"],
    "graph": ["graph Cart.add", "graph --json"],
    "index": ["index --trace"],
    "work": ["learn --model work", "work next"],
    "work next": ["work next --kind attempt"],
    "work answer": ["work answer 7c02e answer.json"],
    "work list": ["work list"],
    "work show": ["work show 7c02e"],
    "work release": ["work release 7c02e"],
    "work run": ['work run 7c02e "python -m pytest -q"'],
    "work tool": ["""work tool 7c02e search_kg '{"query": "fill gaps"}'"""],
    "install": ["install claude", "install codex --check"],
    "uninstall": ["uninstall claude"],
    "outcome": ["outcome pass"],
    "hook": ["hook claude < event.json"],
    "mcp": ["-C ~/shop mcp"],
    "library": ["library add", "library list"],
    "library add": ["library add", "library add pandas ../sdk car.dbc"],
    "library list": ["library list"],
    "library show": ["library show Series.str.split"],
    "library remove": ["library remove pandas"],
    "cases": ["cases add examples/", "cases list"],
    "cases add": ["cases add examples/ solved.jsonl"],
    "cases harvest": ["cases harvest pandas"],
    "cases list": ["cases list"],
    "cases remove": ["cases remove solved.jsonl"],
    "retrieve": ['retrieve "fill the gaps in a column" --top 5', "retrieve --batch tasks.jsonl"],
    "bench": ["bench repo --reference", "bench repo --model agent:claude"],
    "bench repo": ["bench repo --reference", "bench repo --held-out --model agent:claude"],
    "bench koco": ["bench koco ~/KOCO-bench --only 'ToolBrain/*' --model agent:claude"],
    "bench ds1000": ["bench ds1000 ds1000.jsonl.gz --arms plain,entries --model agent:claude"],
    "bench signals": ["bench signals car.dbc --model agent:claude"],
    "train": ["train traces", "train sft", "train measure"],
    "train traces": ["train traces --count 200"],
    "train sft": ["train sft --model HuggingFaceTB/SmolLM2-135M-Instruct"],
    "train grpo": ["train grpo --steps 40"],
    "train measure": ["train measure"],
    "completion": [
        "completion bash >> ~/.bashrc",
        "completion zsh >> ~/.zshrc    # after compinit",
        "completion fish > ~/.config/fish/completions/tacitly.fish",
    ],
}


def add_examples(command: click.Command, name: str = "") -> None:
    """To the command, and to all those under it."""
    if lines := _EXAMPLES.get(name):
        command.epilog = "\n".join(["\b", "Examples:", *(f"  tacitly {line}" for line in lines)])
    for word, member in getattr(command, "commands", {}).items():
        add_examples(member, f"{name} {word}".lstrip())
