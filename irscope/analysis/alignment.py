"""Which lines of two texts are the same op."""

from collections.abc import Iterable

from irscope.ir.sequences import Match

Gap = tuple[range, range]


class Alignment:
    """Lines in no run were removed or added, unless they moved. Keys are lines of the new text."""

    def __init__(self, old_count: int, new_count: int, runs: list[Match]) -> None:
        self.old_count, self.new_count, self.runs = old_count, new_count, runs
        self.moved: dict[int, int] = {}
        self.edited: dict[int, int] = {}
        # For lines that stayed or moved: which of their names now refer to something else.
        self.rewired: dict[int, list[int]] = {}
        self.new_operands: dict[int, list[int]] = {}  # the same for edited lines
        self.copied: dict[int, int] = {}

    @classmethod
    def of_pairs(
        cls, old_count: int, new_count: int, pairs: Iterable[tuple[int, int]]
    ) -> "Alignment":
        """From the old and the new number of each line that stayed, in order."""
        runs: list[Match] = []
        for old, new in pairs:
            if runs and (old - runs[-1][0], new - runs[-1][1]) == (runs[-1][2],) * 2:
                runs[-1] = (*runs[-1][:2], runs[-1][2] + 1)
            else:
                runs.append((old, new, 1))
        return cls(old_count, new_count, runs)

    def without(self, old_lines: set[int], new_lines: Iterable[int]) -> "Alignment":
        """With those lines paired with none, because they belong to another piece."""
        new_lines = set(new_lines)

        def kept(pairs: dict[int, int]) -> dict[int, int]:
            return {n: o for n, o in pairs.items() if o not in old_lines and n not in new_lines}

        still = kept({new + at: old + at for old, new, size in self.runs for at in range(size)})
        result = self.of_pairs(
            self.old_count, self.new_count, zip(still.values(), still, strict=True)
        )
        result.moved, result.edited = kept(self.moved), kept(self.edited)
        result.copied, result.new_operands = kept(self.copied), self.new_operands
        result.rewired = {
            n: at for n, at in self.rewired.items() if n in still or n in result.moved
        }
        return result

    @property
    def unexplained(self) -> int:
        """How many lines a reader has to look at."""
        kept = sum(size for _, _, size in self.runs) + len(self.moved)
        return self.old_count + self.new_count - 2 * kept - len(self.copied) + len(self.rewired)

    @property
    def gaps(self) -> list[Gap]:
        gaps, old_at, new_at = [], 0, 0
        for old, new, size in [*self.runs, (self.old_count, self.new_count, 0)]:
            if old > old_at or new > new_at:
                gaps.append((range(old_at, old), range(new_at, new)))
            old_at, new_at = old + size, new + size
        return gaps

    def origins(self) -> list[int]:
        """For each new line, the old line that it is, wherever that was; -1 if there is none."""
        origins = [-1] * self.new_count
        for old, new, size in self.runs:
            origins[new : new + size] = range(old, old + size)
        for new, old in self.moved.items():
            origins[new] = old
        return origins
