"""Shortens the pipeline, and then its options."""

import re
from collections.abc import Iterator, Mapping

from irscope.compiler.reduce.driver import Case
from irscope.compiler.reduce.search import Shrinker

_PART = re.compile(r""""[^"]*"|'[^']*'|[^\s{}()"']+|\s+|.""")


def drop_passes(search: Shrinker) -> None:
    text, passes = search.best

    def without(dropped: Mapping[int, None]) -> Case | None:
        kept = tuple(planned for at, planned in enumerate(passes) if at not in dropped)
        return Case(text, kept) if kept else None

    search.activity = "dropping passes"
    search.minimize(range(len(passes)), [None], without)


def drop_options(search: Shrinker) -> None:
    """A recorded pipeline spells out every default."""
    text, passes = search.best
    options = [list(_options(planned.options)) for planned in passes]

    def without(dropped: Mapping[tuple[int, str], None]) -> Case:
        kept = ([o for o in own if (at, o) not in dropped] for at, own in enumerate(options))
        pairs = zip(passes, kept, strict=True)
        return Case(text, tuple(planned._replace(options=" ".join(own)) for planned, own in pairs))

    search.activity = "dropping options"
    search.minimize([(at, o) for at, own in enumerate(options) for o in own], [None], without)


def _options(text: str) -> Iterator[str]:
    option, depth = "", 0
    for part in _PART.findall(text + " "):
        depth += (part in "{(") - (part in "})")
        if depth or not part.isspace():
            option += part
        elif option:
            yield option
            option = ""
    if option:
        yield option.strip()
