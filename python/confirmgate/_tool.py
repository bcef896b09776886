"""A function behind the gate."""

import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, cast

from ._types import Blocked, Done, DryRun, GateError, Json, NotRun, Outcome, RunOptions, misuse

if TYPE_CHECKING:
    from ._gate import Gate

Function = TypeVar("Function", bound=Callable[..., Any])


def refuse(outcome: NotRun) -> None:
    code = outcome.code if isinstance(outcome, Blocked) else outcome.status
    raise GateError(code, "Not run: this was a dry run." if isinstance(outcome, DryRun) else outcome.reason, outcome)


def _with_notice(done: Done[Any]) -> Any:
    """Where only a tool's value reaches the model, that is where it can learn of an edit."""
    value, notice = done.value, done.edited and done.edited.reason
    if not notice:
        return value
    if isinstance(value, str):
        return f"{value}\n\n{notice}"
    return {**value, "confirmgate": notice} if type(value) is dict else notice if value is None else value


def wrap(
    gate: "Gate",
    function: Function,
    name: str,
    context: str | None,
    options: Callable[..., RunOptions],
    otherwise: Callable[[NotRun], Any],
) -> Function:
    signature = inspect.signature(function)
    if context is not None and context not in signature.parameters:
        raise misuse(f"{name} has no parameter {context!r}")
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise misuse(f"{name} is a generator, whose body would run after the gate has recorded its result")

    def prepare(positional: tuple[Any, ...], named: dict[str, Any]) -> tuple[Json, Callable[[Json], Any], RunOptions]:
        bound = signature.bind(*positional, **named)
        bound.apply_defaults()
        args = {key: value for key, value in bound.arguments.items() if key != context}

        def execute(approved: Json) -> Any:
            # An edit must not leave the model's value in place of one that the approver has removed.
            if not isinstance(approved, dict) or approved.keys() != args.keys():
                raise TypeError(f"the arguments of {name} must be {', '.join(args)}")
            bound.arguments.update(approved)
            return function(*bound.args, **bound.kwargs)

        return args, execute, options() if context is None else options(bound.arguments[context])

    def finish(outcome: Outcome[Any]) -> Any:
        return _with_notice(outcome) if isinstance(outcome, Done) else otherwise(outcome)

    def gated(*positional: Any, **named: Any) -> Any:
        args, execute, given = prepare(positional, named)
        return finish(gate.run(name, args, execute, **given))

    async def gated_async(*positional: Any, **named: Any) -> Any:
        args, execute, given = prepare(positional, named)
        return finish(await gate.run_async(name, args, execute, **given))

    return cast(Function, functools.wraps(function)(gated_async if inspect.iscoroutinefunction(function) else gated))
