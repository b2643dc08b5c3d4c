"""The op that an error is about, in real failures."""

import random
import re

import pytest

from irscope.analysis.failure import failing_op
from irscope.analysis.pairing import pair_pieces, piece_at
from irscope.ir.mlir.quoted import QuotedOp, last_line
from tests.flows import functions_in, output_of, timeline_of
from tests.support import CASES, FAULTS, MATMUL, dump_log, tool

UNREGISTERED, LOCATIONS = "--allow-unregistered-dialect", "--mlir-print-debuginfo"
BUFFERIZE = "builtin.module(cse,one-shot-bufferize)"


def answer(timeline):
    """The function's symbol and the op's text."""
    step = timeline.failure
    found = failing_op(step)
    if found is None:
        return None
    assert found.path in [pair.side.path for pair in pair_pieces(None, step.after.root)]
    piece = piece_at(step.after.root, found.path)
    lines = piece.text.read().decode().split("\n")
    return piece.symbol, None if found.line is None else lines[found.line].strip()


def failing(tmp_path, source, pipeline, *flags):
    (tmp_path / "in.mlir").write_text(source)
    flags = ["--mlir-print-ir-after-all", "--mlir-disable-threading", UNREGISTERED, *flags]
    return timeline_of(
        dump_log(tmp_path / "log", tmp_path / "in.mlir", pipeline, *flags, check=False)
    )


@pytest.mark.parametrize("flags", [[], [LOCATIONS], ["--mlir-print-op-generic"]])
def test_an_op_that_cannot_be_bufferized(tmp_path, flags):
    source = CASES / "unbufferizable.mlir"
    command = [tool("mlir-opt-22"), source, UNREGISTERED, f"--pass-pipeline={BUFFERIZE}", *flags]
    logged = answer(failing(tmp_path, source.read_text(), BUFFERIZE, *flags))
    assert logged == answer(timeline_of(command=command))
    assert logged[0] == "spectrum"
    assert "arith.mulf" in logged[1]
    assert "tensor<256xf32>" in logged[1]


def test_saved_failures(real_dumps):
    symbol, op = answer(timeline_of(real_dumps("iree/failed.log")))
    assert (symbol, op[:23]) == ("unsupported", '%0 = "hal.element_type"')
    assert answer(timeline_of(FAULTS / "failed-generic.log"))[1].startswith('%1 = "mystery.op"')
    assert answer(timeline_of(FAULTS / "anonymous-failed.log")) is None


def test_an_illegal_op_in_one_of_irees_dispatches(tmp_path):
    (tmp_path / "in.mlir").write_text("""
    func.func @main(%a: tensor<8xf32>, %b: tensor<5xf32>) -> (tensor<8xf32>, tensor<5xf32>) {
      %0 = math.exp %a : tensor<8xf32>
      %z = arith.constant dense<0.0> : tensor<5xf32>
      %1 = math.clampf %b to [%z, %b] : tensor<5xf32>
      return %0, %1 : tensor<8xf32>, tensor<5xf32>
    }""")
    target = ["--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=llvm-cpu"]
    command = [tool("iree-compile"), tmp_path / "in.mlir", *target, "-o", tmp_path / "out"]
    symbol, op = answer(timeline_of(command=command))
    assert symbol.startswith("main_dispatch_1")
    assert "math.clampf" in op


def twins(*names):
    ops = "".join(
        f'%{at + 1} = "v.op"(%{at}) : (tensor<4xf32>) -> tensor<4xf32>\n' for at in range(2)
    )
    body = f"(%0: tensor<4xf32>) -> tensor<4xf32> {{\n{ops}return %2 : tensor<4xf32>\n}}\n"
    return "".join(f"func.func @{name}{body}" for name in names)


def test_ops_that_fit_equally_are_not_chosen_between(tmp_path):
    assert answer(failing(tmp_path, twins("f"), BUFFERIZE)) == ("f", None)
    assert answer(failing(tmp_path, twins("f", "g"), BUFFERIZE)) is None


def test_a_location_tells_them_apart_even_on_one_line(tmp_path):
    symbol, op = answer(failing(tmp_path, twins("f", "g").replace("\n", " "), BUFFERIZE, LOCATIONS))
    assert (symbol, op[:18]) == ("f", '%0 = "v.op"(%arg0)')


@pytest.mark.parametrize("flags", [[], ["--mlir-print-ir-module-scope"], [LOCATIONS]])
def test_verifier_failures(tmp_path, flags):
    source = "func.func @f() {\nreturn\n}\nfunc.func @g() {\nreturn\n}"
    pipeline = "builtin.module(func.func(test-pass-create-invalid-ir{emit-invalid-ir}))"
    symbol, op = answer(failing(tmp_path, source, pipeline, *flags))
    assert symbol == "f"
    assert '"test.any_attr_of_i32_str"' in op


@pytest.mark.parametrize("seed", range(12))
def test_the_answer_is_the_one_bad_loop_or_none(tmp_path, seed):
    """Of many alike, one loop yields a tensor that is not its own. Its attribute marks it."""
    rng, source = random.Random(seed), ""
    bad = rng.randrange(3), rng.randrange(3)
    for number in range(3):
        source += f"func.func @f{number}(%n: index) {{\n"
        for at in range(3):
            kind, is_bad = f"tensor<{rng.randint(1, 6)}xf32>", (number, at) == bad
            source += f"""%t{at} = bufferization.alloc_tensor() : {kind}
            %r{at} = scf.for %i = %n to %n step %n iter_args(%a = %t{at}) -> {kind} {{
              %b = bufferization.alloc_tensor() : {kind}
              scf.yield {{mark = "{is_bad}"}} {"%b" if is_bad else "%a"} : {kind}
            }}\n"""
        source += "return\n}\n"
    pipeline = "builtin.module(one-shot-bufferize)"
    for flags in ([], [LOCATIONS], ["--mlir-print-op-generic"]):
        symbol, op = answer(failing(tmp_path, source, pipeline, *flags)) or (None, None)
        assert symbol in (f"f{bad[0]}", None)
        assert "True" in op if op else not flags


@pytest.mark.parametrize(
    "pipeline", ["builtin.module(cse)", MATMUL, MATMUL[:-1] + ",convert-to-llvm)"]
)
def test_no_op_is_ruled_out_by_its_own_generic_form(pipeline):
    flags = [f"--pass-pipeline={pipeline}", "--mlir-print-local-scope"]
    source = "".join((CASES / name).read_text() for name in ("matmul.mlir", "tensors.mlir"))
    source = source if "convert" not in pipeline else (CASES / "matmul.mlir").read_text()
    custom = output_of("mlir-opt-22", *flags, text=source.replace("@main", "@other", 1))
    # Parsed again, each op's location is its line in the custom form.
    generic = output_of(
        "mlir-opt-22", "--mlir-print-op-generic", LOCATIONS, flags[1], text=custom.decode()
    )
    lines, checked = custom.split(b"\n"), set()
    for piece in functions_in(generic).values():
        own = (piece.located or piece.text).read().split(b"\n")
        for at, line in enumerate(own):
            if not re.match(rb' *(%.* = )?"', line):
                continue
            whole = [
                text[len(line) - len(line.lstrip()) :] for text in own[at : last_line(own, at) + 1]
            ]
            place = re.search(rb'"<stdin>":(\d+):\d+\)$', whole[-1])
            op = QuotedOp(b"", [b"see current operation: " + b"\n".join(whole)])
            namesakes = QuotedOp(b"error: '%s' op" % op.name, []).candidates(custom)
            if place and (first := int(place[1]) - 1) in namesakes:
                assert first in op.candidates(custom), lines[first]
                last = last_line(lines, first)
                assert op.may_be(lines[first], lines[last] if last > first else None), lines[first]
                checked.add(op.name)
    assert len(checked) > 8
