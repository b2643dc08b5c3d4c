"""What a diff folds away is still there, and is counted in the fold's label."""

import re

from irscope.analysis.diff import Diff
from irscope.render.document import Fold, Row
from irscope.render.layout import Layout, lay_out
from tests.oracle import AFTER, BEFORE, timeline_of
from tests.support import call, dump_log


def opened(document):
    while folds := [at for at, row in enumerate(document) if isinstance(row, Fold)]:
        for at in reversed(folds):
            document = document.unfolded(at)
    return sorted((row.place, row.kind) for row in document if isinstance(row, Row))


def test_rewired_lines_keep_their_sign_where_only_edits_are_shown(tmp_path):
    constants = [f"%{name} = arith.constant 1.0 : f32" for name in ("one", "same")]
    stores = [
        f"memref.store %{('same', 'one')[n % 3 == 1]}, %m[] : memref<f32>" for n in range(330)
    ]
    lines = ["func.func @f(%m: memref<f32>) {", *constants, *stores, "return", "}"]
    (source := tmp_path / "in.mlir").write_text("\n".join(lines))
    log = dump_log(tmp_path / "log", source, "builtin.module(cse)", BEFORE, AFTER)
    diff = Diff.of_step(timeline_of(log).steps[-1])
    assert opened(lay_out(diff, Layout())) == opened(lay_out(diff, Layout(full=True)))
    for colour in ("never", "always"):
        text = re.sub(r"\x1b\[[\d;]*m", "", call("diff", "cse", f"--color={colour}", log).out)
        assert re.findall(r"(?m)^ *\d+ +\d+ (.) +memref.store", text) == ["~", " ", "~"]
        assert "⋯ 329 lines, 218 rewired" in text
