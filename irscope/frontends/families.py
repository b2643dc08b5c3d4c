"""The tools that `-- COMMAND` knows, one row for each."""

import os
import re
from dataclasses import replace

from irscope.frontends import python, xdsl
from irscope.frontends.family import ALWAYS, NEVER, Family, Words

_VERSION = r"(?:-[\d.]+)?"
_HOW = "--mlir-print-ir-after-all (for LLVM, -print-after-all)"


def _behind(forwarder: str, flags: Words) -> Words:
    return tuple(word for flag in flags for word in (forwarder, flag))


_IN_ORDER = ("--mlir-print-ir-after-all", "--mlir-disable-threading")
_EXACT = ("--mlir-print-ir-before-all", *_IN_ORDER)
_TO_TREE = (*_IN_ORDER, "--mlir-print-ir-tree-dir={folder}", "--mlir-timing")
MLIR_TOOL = Family(
    re.compile(r"catalyst|firtool|onnx-mlir"),
    printing=((*_EXACT, "--mlir-timing"), _EXACT),
    locations=("--mlir-print-debuginfo",),
    exact_for=re.compile(r"^-+(?:debug|mlir-print-ir-before|split-input-file|run-reproducer)"),
    replaced=re.compile(
        r"mlir-(?:print-ir-.*|timing.*|output-format|disable-threading)|dump-pass-pipeline"
    ),
    valued=re.compile(
        r"mlir-(?:print-ir-(?:before|after|tree-dir)|timing-display|output-format)"
        r"|pass-pipeline|irdl-file|load-\w+-plugin"
    ),
    writes=re.compile(r"o|.*(?:crash|generate)-reproducer|.*-output-file|.*(?:dump|log)-.*-to"),
    # A reproducer says whether threads were on.
    records_printing=re.compile(r"mlir-print-ir-tree-dir|(?:crash|generate)-reproducer"),
    reads=re.compile(r"--?load-\w+-plugin=?"),
)
_MLIR_OPT = replace(
    MLIR_TOOL,
    name=re.compile(rf".+-opt{_VERSION}"),
    printing=((*_EXACT, "--mlir-timing", "--dump-pass-pipeline"), *MLIR_TOOL.printing),
    quick=(*_TO_TREE, "--dump-pass-pipeline"),
    # A lowering to LLVM then prints for about four seconds, where a tree takes one.
    quick_from_bytes=64_000,
    records_locations=re.compile(
        r"^--?o(?:=|$)|(?:file(?<!input-file)|name|paths?|dir|output|reproducer|-to)\b(?!-)|dump"
    ),
    is_confinable=True,
    reprinting=(),
    is_opt=True,
)
_IREE_COMPILE = replace(
    _MLIR_OPT,
    name=re.compile("iree-compile"),
    printing=MLIR_TOOL.printing,
    quick=_TO_TREE,
    quick_from_bytes=8_000,  # its 600 passes print 5,000 times their input
    is_opt=False,
    opt_beside="iree-opt",
)

_LLVM_OLD = ("-print-before-all", "-print-after-all")
_LLVM_PRINTING = ((*_LLVM_OLD, "-print-loop-func-scope"), _LLVM_OLD)
_MODULE_SCOPE = "-print-module-scope"  # only a module's dump says what a location stands for
_LLC = Family(
    re.compile(f"llc{_VERSION}"),
    printing=_LLVM_PRINTING,
    locations=(_MODULE_SCOPE,),
    replaced=re.compile(
        r"print-(?:before|after)(?:-all|-changed|-pass-number)?|print-changed|print-pass-numbers"
        r"|print-loop-func-scope|ir-dump-directory|filter-passes"
    ),
    valued=re.compile(r"print-(?:before|after)(?:-pass-number)?|ir-dump-directory|filter-passes"),
    writes=re.compile(r"o|.*-output(?:-file)?|.*-file"),
    records_printing=re.compile("ir-dump-directory"),
    records_locations=NEVER,
    is_confinable=True,
    reads=re.compile(r"--?load(?:-pass-plugin)?=?"),
)
# A command that only links would warn of flags that it has no use for, and -Werror would stop it.
_QUIETLY = "-Qunused-arguments"
CLANG = replace(
    _LLC,
    name=re.compile(rf"(?:.+-)?clang(?:\+\+)?{_VERSION}"),
    advice="does the command compile anything?",
    printing=(
        *((*_behind("-mllvm", flags), _QUIETLY) for flags in _LLVM_PRINTING),
        _behind("-mllvm", _LLVM_OLD),  # for -cc1
    ),
    locations=("-gline-tables-only", "-mllvm", _MODULE_SCOPE),
    replaced=re.compile(f"{_LLC.replaced.pattern}|fembed-bitcode"),  # it forbids -mllvm
    forwarders=("-mllvm",),
    valued=re.compile(rf"{_LLC.valued.pattern}|M[TQ]|X\w+|include|imacros|x"),
    writes=re.compile(r"o|output|M[FJ]|serialize-diagnostics|dependency-file"),
    sources=re.compile(r"\.(?:[cCmisS]|cc|cpp|cxx|c\+\+|cppm|mm|cu|hip|cl|ii|ll|bc)$"),
    records_printing=re.compile(
        r"ir-dump-directory|-[fg]record-(?:command-line|gcc-switches)|^-MJ|-gen-(?:cdb|reproducer)"
        r"|-fembed-bitcode|-gcodeview|-windows|^--config"
    ),
    records_locations=ALWAYS,
    reads=re.compile(
        r"-[ILBF]|-i(?:system|quote|dirafter|nclude(?:-pch)?|macros|sysroot|framework)"
        r"|--?(?:sysroot|resource-dir|gcc-\w[\w-]*|\w+-path|config)=?|-f(?:pass-)?plugin="
    ),
    literal=re.compile(r"-[DU]|-f\w+-prefix-map="),
    elsewhere=("-ffile-prefix-map={folder}/=",),
)
_FLANG = replace(
    CLANG,
    name=re.compile(f"flang(?:-new)?{_VERSION}"),
    printing=tuple(
        (*_behind("-mmlir", _EXACT), *_behind("-mllvm", flags)) for flags in _LLVM_PRINTING
    ),
    locations=("-mmlir", "--mlir-print-debuginfo", *CLANG.locations),
    replaced=re.compile(f"{MLIR_TOOL.replaced.pattern}|{CLANG.replaced.pattern}"),
    forwarders=("-mllvm", "-mmlir"),
    valued=re.compile(f"{MLIR_TOOL.valued.pattern}|{CLANG.valued.pattern}"),
    sources=re.compile(r"(?i)\.(?:f\d*|for|fpp|cuf|[fm]l?ir|ll|bc)$"),
    records_printing=re.compile(
        f"{MLIR_TOOL.records_printing.pattern}|{CLANG.records_printing.pattern}"
    ),
    elsewhere=("-I{folder}",),
)
_RUSTC = Family(
    re.compile("rustc"),
    advice="does the command generate code?",
    # With several units, threads tear each other's lines.
    printing=tuple(("-Ccodegen-units=1", f"-Cllvm-args={' '.join(f)}") for f in _LLVM_PRINTING),
    locations=("-Cdebuginfo=1", f"-Cllvm-args={_MODULE_SCOPE}"),
    sources=re.compile(r"\.rs$"),
    records_printing=ALWAYS,  # both flags go into a crate's hash
    is_confinable=True,
    reads=re.compile(r"-L|--(?:extern|sysroot|target)=?|-C ?linker="),
    literal=re.compile(r"--(?:cfg|check-cfg|remap-path-prefix)=?|linker=.*"),
    elsewhere=("--remap-path-prefix={folder}/=",),
)

UNKNOWN = Family(
    NEVER,
    "irscope does not know how to ask it for dumps, so it ran as given; "
    f"if it is built on MLIR, try adding {_HOW}",
)
SCRIPT = replace(
    UNKNOWN,
    name=re.compile(r"(?:ba|da|z|k|fi)?sh"),
    advice=f"it ran as given, so the compiler in it needs {_HOW}, with its stderr left alone",
)
PYTHON = Family(
    re.compile(r"i?python[\d.]*"),
    "a PassManager prints after enable_ir_printing(); Triton and JAX need nothing, "
    "unless the script sets XLA_FLAGS itself or finds its kernels in JAX's cache",
    variables=python.variables,
)
_FAMILIES = (
    _LLC,
    replace(_LLC, name=re.compile(f"opt{_VERSION}"), reprinting=("-S",)),
    CLANG,
    _FLANG,
    _RUSTC,
    Family(
        re.compile("xdsl-opt"),
        printing=(("--print-between-passes",),),
        locations=("--print-debuginfo",),
        transcript=xdsl.transcript,
        valued=re.compile("p|passes|t|target|f|frontend"),
        writes=re.compile("o|output-file"),
        is_confinable=True,
        reprinting=(),
    ),
    _IREE_COMPILE,
    _MLIR_OPT,
    MLIR_TOOL,
    PYTHON,
    SCRIPT,
    replace(
        UNKNOWN,
        name=re.compile("g?make|ninja|cmake|bazel"),
        advice=f"it ran as given, so it must rebuild a file whose compiler has {_HOW}",
    ),
    replace(
        UNKNOWN,
        name=re.compile("cargo"),
        advice="use cargo rustc -- -C codegen-units=1 -C llvm-args=-print-after-all",
    ),
    replace(
        UNKNOWN,
        name=re.compile(rf"(?:.+-)?(?:gcc|g\+\+|gfortran){_VERSION}"),
        advice="it is GCC, whose dumps irscope cannot read; clang and flang work",
    ),
)


def family_named(path: str) -> Family | None:
    name = os.path.basename(path)
    return next((family for family in _FAMILIES if family.name.fullmatch(name)), None)
