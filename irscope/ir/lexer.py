"""Syntax tokens, from each language's one table of rules."""

import re
from collections.abc import Iterator
from functools import cache

from irscope.ir.language import Language


@cache
def _scanner(language: Language) -> re.Pattern[str]:
    return re.compile("|".join(f"({rule})" for _, rule in language.tokens), re.MULTILINE)


def tokens(text: str, language: Language) -> Iterator[tuple[int, int, str]]:
    """The start, end and kind of each token. What lies between them is plain text."""
    rules = language.tokens
    for match in _scanner(language).finditer(text):
        yield match.start(), match.end(), rules[(match.lastindex or 1) - 1][0]
