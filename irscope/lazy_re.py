"""Patterns that are compiled when first used, for the modules that every start-up imports.

Compiling them all takes 18 ms, and the launch is at its limit.
"""

import re
from functools import cached_property
from typing import Any, AnyStr, cast


class _Deferred:
    def __init__(self, source: Any, flags: int) -> None:
        self._arguments = source, flags

    @cached_property
    def _compiled(self) -> re.Pattern[Any]:
        return re.compile(*self._arguments)

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, found := getattr(self._compiled, name))
        return found


def compile(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    return cast("re.Pattern[AnyStr]", _Deferred(source, flags))
