"""Seeded programs as varied as other people's, each with a random nested pipeline."""

import random
from typing import NamedTuple

NAMES = ["f", "g", "main", "net/layer", "net_layer"]
TYPES = ["i32", "i32", "i64"]
BINARY = ["addi", "subi", "muli", "xori", "andi", "ori"]
ON_ANYTHING = ["cse", "canonicalize", "sccp", "loop-invariant-code-motion"]
ON_FUNCTIONS = ["convert-scf-to-cf", "lower-affine", "arith-expand"]
ON_MODULES = ["symbol-dce", "inline", "symbol-privatize", "convert-math-to-libm"]
LOWERINGS = ["convert-func-to-llvm", "convert-arith-to-llvm", "duplicate-function-elimination"]
NESTINGS = [
    ("func.func",),
    ("any",),
    ("builtin.module",),
    ("builtin.module", "func.func"),
    ("any", "any"),
    ("builtin.module", "builtin.module", "any"),
    ("func.func", "emitc.expression"),
    ("func.func", "builtin.module", "func.func"),
]
STYLES = [[], [], [], ["--mlir-print-op-generic"], ["--mlir-print-debuginfo"]]


class Case(NamedTuple):
    tool: str
    text: str
    passes: list  # the anchors that each pass is nested under, and its name
    flags: list

    def pipeline(self, count=None):
        nested = ("(".join([*at, name]) + ")" * len(at) for at, name in self.passes[:count])
        return f"--pass-pipeline=builtin.module({','.join(nested)})"


class Writer:
    """`plain` keeps to the dialects that fir-opt has too, which is what can rename symbols."""

    def __init__(self, rng, *, plain):
        self.rng, self.plain, self.count = rng, plain, 0
        self.bodies, self.is_inside = [], False

    def value(self):
        self.count += 1
        return f"%v{self.count}"

    def statement(self, kind, values, callees):
        rng, new = self.rng, self.value()
        a, b = rng.choice(values), rng.choice(values)
        op = f"arith.{rng.choice(BINARY)}"
        choices = [
            f"{new} = {op} {a}, {b} : {kind}",
            f"{self.value()} = {op} {a}, {b} : {kind}\n{new} = {op} {a}, {b} : {kind}",
            f"{new} = arith.constant {rng.choice([0, 1, 7])} : {kind}",
            *(f"{new} = func.call {name}({a}) : ({kind}) -> {kind}" for name in callees[-1:]),
        ]
        x, y, z = self.value(), self.value(), self.value()
        if not self.plain:
            choices += [
                f"{new} = affine.for {x} = 0 to 4 iter_args({y} = {a}) -> {kind} {{\n"
                f"{z} = {op} {y}, {b} : {kind}\naffine.yield {z} : {kind}\n}}",
                f"{x} = arith.sitofp {a} : {kind} to f32\n{y} = math.tanh {x} : f32\n"
                f"{new} = arith.fptosi {y} : f32 to {kind}",
                f"{new} = emitc.expression {a} : ({kind}) -> {kind} {{\n"
                f"{x} = emitc.add {a}, {a} : ({kind}, {kind}) -> {kind}\n"
                f"{y} = emitc.{rng.choice(['add', 'sub'])} {a}, {a} : ({kind}, {kind}) -> {kind}\n"
                f"{z} = emitc.mul {x}, {y} : ({kind}, {kind}) -> {kind}\n"
                f"emitc.yield {z} : {kind}\n}}",
            ]
        values.append(new)
        if not (self.plain or self.is_inside) and rng.random() < 0.04:
            self.is_inside = True
            inner, self.is_inside = self.function(f"@{rng.choice('fh')}", [])[0], False
            return f"builtin.module {{\n{inner}\n}}\n{choices[0]}"
        return rng.choice(choices)

    def function(self, name, callees):
        rng, kind = self.rng, self.rng.choice(TYPES)
        if rng.random() < 0.15:
            return f"func.func private {name}({kind}) -> {kind}", kind
        if (
            self.bodies and not self.is_inside and rng.random() < 0.25
        ):  # a twin of some other function
            body, kind = rng.choice(self.bodies)
        else:
            values, own = [self.value()], [n for n, of in callees if of == kind]
            lines = [self.statement(kind, values, own) for _ in range(rng.choice([0, 1, 2, 4, 8]))]
            lines.append(f"return {values[-1]} : {kind}")
            body = f"({values[0]}: {kind}) -> {kind} {{\n" + "\n".join(lines) + "\n}"
            self.bodies += [(body, kind)] * ("func.call" not in body)
        return f"func.func {rng.choice(['', '', 'private '])}{name}{body}", kind

    def module(self, depth):
        rng, ops, callees, values = self.rng, [], [], []
        for name in rng.sample(NAMES, rng.randint(1 - bool(depth), 3)):
            name = f'@"_QP{name}"' if self.plain else f'@"{name}"'
            text, kind = self.function(name, callees)
            callees.append((name, kind))
            ops.append(text)
        for number in range(rng.choice([0, 0, 1, 2]) * (not self.plain)):
            visibility = rng.choice(['"private" ', ""])
            ops.insert(
                rng.randint(0, len(ops)), f"memref.global {visibility}@w{number} : memref<2xf32>"
            )
        for number in range(
            rng.choice([0, 1, 2, 3]) if depth < 2 and rng.random() < 0.7 - depth / 3 else 0
        ):
            name = rng.choice([f"@m{number} ", ""])
            ops.insert(rng.randint(0, len(ops)), f"module {name}{{\n{self.module(depth + 1)}}}")
        at = 0
        for _ in range(rng.choice([0, 0, 0, 1, 3])):
            new, at = self.value(), rng.randint(at, len(ops))
            made = f"arith.addi {values[-1]}, {values[0]}" if values else "arith.constant 3"
            ops.insert(at, f'{new} = {made} : i32\n"use.it"({new}) : (i32) -> ()')
            values.append(new)
            at += 1
        return "".join(op + "\n" for op in ops)


def pipeline(rng, *, plain):
    """Passes in a row under unlike anchors would have no one order, so a root pass parts them."""
    passes = []
    for turn in range(rng.randint(2, 6), rng.choice([0, 1]) - 1, -1):
        anchors = rng.choice(NESTINGS[: -2 if plain else None]) if turn % 2 else ()
        names = ON_ANYTHING[: 2 if plain else None] * 2
        if plain:
            names += ["external-name-interop"] * 3 * (not anchors)
        elif anchors[-1:] == ("func.func",):
            names += ON_FUNCTIONS
        elif anchors[-1:] in ((), ("builtin.module",)):
            names += ON_MODULES * 2 + LOWERINGS
        passes += [(anchors, rng.choice(names)) for _ in range(rng.choice([1, 1, 2, 3]))]
    return passes


def case(seed):
    rng = random.Random(seed)
    plain = seed % 10 == 9
    text = Writer(rng, plain=plain).module(0)
    flags = ["--allow-unregistered-dialect", *rng.choice(STYLES)]
    text = f"module {rng.choice(['', '', '', '@top '])}{{\n{text}}}\n"
    return Case("fir-opt-22" if plain else "mlir-opt-22", text, pipeline(rng, plain=plain), flags)
