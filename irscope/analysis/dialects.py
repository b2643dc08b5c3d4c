"""Op counts by dialect along the pipeline."""

from collections import Counter

from irscope.analysis.diff import count_ops
from irscope.analysis.ledger import Ledger
from irscope.ir.store import decode
from irscope.progress import Checkpoint, unattended


def ops_by_dialect(ledger: Ledger, checkpoint: Checkpoint = unattended) -> dict[str, list[int]]:
    """For each dialect, its op count after each step, in the order in which dialects peak."""
    per_piece: list[Counter[str]] = []
    for piece in ledger.pieces:
        checkpoint(f"counting ops in piece {len(per_piece) + 1} of {len(ledger.pieces)}")
        dialects = Counter[str]()
        for op, count in count_ops(piece, ledger.focus).items():
            dialect, dot, _ = op.partition(b".")
            dialects[decode(dialect) if dot else piece.language.name] += count
        per_piece.append(dialects)
    series = {
        dialect: ledger.totals([counts[dialect] for counts in per_piece]).counts
        for dialect in {dialect for counts in per_piece for dialect in counts}
    }
    return dict(sorted(series.items(), key=lambda item: (item[1].index(max(item[1])), item[0])))
