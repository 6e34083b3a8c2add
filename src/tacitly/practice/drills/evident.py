"""Tells what nobody would leave out of a function from the bookkeeping around it."""

import ast
from collections import Counter

from tacitly.graph import Function
from tacitly.practice.drills.omissions import Omission, target_name
from tacitly.project.words import words
from tacitly.trials.runtime.rewrite import DEFINITIONS, Definition, assigned_names, parameter_names

_WIDESPREAD = 3
_SHORT_BODY = 3
_PAIRS = [
    (words(first), words(second))
    for first, second in (
        ("start begin", "end stop finish"),
        ("push append", "pop"),
        ("enter aenter", "exit aexit"),
        ("indent", "dedent"),
        ("acquire", "release"),
        ("open", "close"),
    )
]


def is_evident(function: Function, definition: Definition, omission: Omission, peers: int) -> bool:
    if function.statements > 1 and _forgets_private_state(omission.node) and not _is_paired(function):
        return words(omission.subject) <= words(ast.get_docstring(definition) or "") - words(function.name)
    subject = words(str(omission.keyword.arg) if omission.kind == "keyword" else omission.subject)
    if subject <= words(f"{function.name} {ast.get_docstring(definition) or ''}") or omission.subject in function.name:
        return True
    is_statement = omission.kind in ("write", "call")
    # What many functions do is a convention, even where it sounds like this one's job.
    if peers < _WIDESPREAD or (omission.kind == "wrapper" and function.statements == 1):
        sounds_like_its_job = 2 * len(subject & words(f"{function.qualname} {function.summary}")) >= len(subject)
        if sounds_like_its_job or (is_statement and function.statements <= _SHORT_BODY):
            return True
    if omission.kind == "wrapper":
        return False
    if _leaves_a_name_unused(definition, omission):
        return True
    return is_statement and (_builds_or_stores(definition, omission) or _is_half_a_pair(function, definition, omission))


def _forgets_private_state(node: ast.AST) -> bool:
    """Emptying a cache is the bookkeeping that is most often left out, however short the function."""
    match node:
        case (
            ast.Assign([ast.Attribute(ast.Name("self"), name)], ast.Constant(None))
            | ast.Expr(ast.Call(ast.Attribute(ast.Attribute(attr=name), "clear")))
            | ast.Delete([ast.Subscript(ast.Attribute(attr=name))])
        ):
            return name.startswith("_")
    return False


def _is_paired(function: Function) -> bool:
    return any(words(function.name) & (first | second) for first, second in _PAIRS)


def _leaves_a_name_unused(definition: Definition, omission: Omission) -> bool:
    def uses(tree: ast.AST) -> Counter[str]:
        return Counter(n.id for n in ast.walk(tree) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load))

    own = {node.name for node in ast.walk(definition) if isinstance(node, DEFINITIONS)} | _given(definition)
    own |= assigned_names(definition)
    lost = uses(omission.node) - uses(omission.replacement)
    return any(count == lost[name] for name, count in uses(definition).items() if name in own)


def _builds_or_stores(definition: Definition, omission: Omission) -> bool:
    """Whether it builds an object of its own through that object's public face, or just stores what it was given."""
    given = _given(definition)
    match omission.statement:
        case ast.Assign(value=ast.Constant()):
            return False
        case ast.Assign(value=ast.Call(function)) if "copy" in target_name(function):
            return True  # the copying is drilled as a wrapper
        case ast.Assign(targets=[target], value=value) | ast.Expr(ast.Call(target, [value])):
            if isinstance(value, ast.Name) and value.id in given and _owner(target) not in given:
                return isinstance(omission.statement, ast.Assign) or target_name(target) in ("add", "append")
        case ast.Expr(ast.Call(target)):
            pass
        case _:
            return False
    made = assigned_names(definition) - given
    aliases = (n for n in ast.walk(definition) if isinstance(n, ast.Assign) and isinstance(n.value, ast.Attribute))
    made -= {target_name(alias.targets[0]) for alias in aliases}
    is_private = isinstance(target, ast.Attribute) and target.attr.startswith("_")
    is_key = isinstance(target, ast.Subscript) and isinstance(target.slice, ast.Constant)
    return _owner(target) in made and not is_private and not is_key


def _is_half_a_pair(function: Function, definition: Definition, omission: Omission) -> bool:
    """`end` after `start` in one body, or a flag or counter that `__enter__` and `__exit__` keep between them."""
    match omission.statement:
        case ast.AugAssign(ast.Attribute(ast.Name("self"))) | ast.Assign(
            [ast.Attribute(ast.Name("self"))], ast.Constant(bool()) | ast.Attribute()
        ):
            return _is_paired(function)
    called = words(" ".join(target_name(node.func) for node in ast.walk(definition) if isinstance(node, ast.Call)))
    own = words(omission.callee)
    return any(own & (first | second) and called & first and called & second for first, second in _PAIRS)


def _given(definition: Definition) -> set[str]:
    return set(parameter_names(definition)) - {"self", "cls"}


def _owner(node: ast.expr) -> str:
    """`a` for `a.b` and `a[b]`; nothing for `a.b.c`, which reaches beyond `a`."""
    match node:
        case ast.Attribute(ast.Name(name)) | ast.Subscript(ast.Name(name)):
            return name
    return ""
