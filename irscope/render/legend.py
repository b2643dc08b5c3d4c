"""Keeps long attributes under their aliases, and says what each stands for."""

from irscope.ir.library import AliasNames
from irscope.render.code import Shortener


class Legend(Shortener):
    """Two values never share a name here, so a change inside an alias changes the line."""

    def __init__(self, aliases: AliasNames) -> None:
        super().__init__(aliases)
        self._values = aliases.values
        self._defined: set[str] = set()
        self.used: dict[str, None] = {}

    @property
    def has_aliases(self) -> bool:
        """Whether any value is long enough to be shown by its name."""
        return any(map(super().places, self._values.values()))

    def places(self, text: str) -> list[tuple[int, int, str]]:
        found = super().places(text)
        for _, _, name in found:
            self.used[name] = None
        return found

    def shortened(self, text: str) -> str:
        if "<" not in text and "distinct[" not in text:
            return text
        parts, position = list[str](), 0
        for start, end, name in self.places(text):
            parts += (text[position:start], name)
            position = end
        return "".join([*parts, text[position:]])

    def definitions(self) -> list[str]:
        """Those not yet given, sorted so that two that differ a little stand together."""
        values: dict[str, str] = {}
        while waiting := self.used.keys() - self._defined - values.keys():
            for name in waiting:
                # Without its first character, it is not itself replaced.
                values[name] = self._values[name][:1] + self.shortened(self._values[name][1:])
        self._defined.update(values)
        names = sorted(values, key=lambda name: (name.rstrip("0123456789"), len(name), name))
        return [f"{name} = {values[name]}" for name in names]
