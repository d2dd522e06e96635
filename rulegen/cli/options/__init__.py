"""The options that several commands share. A group of them reaches a command as one dict."""

from collections.abc import Callable
from functools import wraps
from typing import Any

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]


def gathered(argument: str, options: dict[str, Decorator]) -> Decorator:
    """A decorator that adds the options, and passes those that were given as one dict."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_dict(**named: Any) -> Any:
            values = {name: named.pop(name) for name in options}
            given = {name: value for name, value in values.items() if value not in (None, (), {})}
            return command(**named, **{argument: given})

        decorated: Command = with_dict
        for option in reversed(options.values()):
            decorated = option(decorated)
        return decorated

    return decorate
