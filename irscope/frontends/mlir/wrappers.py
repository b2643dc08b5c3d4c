"""The passes that are known to run other passes."""

import re
from functools import lru_cache

from irscope import lazy_re
from irscope.timeline.observation import Wrapper

_OTHERS = lazy_re.compile(
    r"iree-util-fixed-point-iterator|composite-fixed-point-pass|iree-consteval-jit-globals"
    r"|iree-hal-(?:translate|configure|link|serialize)-.*|iree-\w+-lower-executable-target"
    r"|iree-convert-to-llvm"
)
_PIPELINE_OPTION = lazy_re.compile(r"(?<![\w-])pipeline=[\w.]+\((.*)")
_INLINER_PIPELINE = lazy_re.compile(r"default-pipeline=\{?([\w-]+)")
_IN_FLANG = frozenset(["convert-math-to-funcs", "convert-complex-to-standard", "llvm-add-comdats"])
_KNOWN = {
    "iree-op-pipeline-adaptor": Wrapper(only_runs_others=True),
    "fir-to-llvm-ir": Wrapper(_IN_FLANG, _IN_FLANG | {"convert-math-to-llvm"}),
}


@lru_cache(maxsize=4096)
def wrapper_of(name: str, options: str | None) -> Wrapper | None:
    if name == "inline":
        option = _INLINER_PIPELINE.search(options or "")
        return Wrapper(edits_before=frozenset([option[1] if option else "canonicalize"]))
    if not _OTHERS.fullmatch(name):
        return _KNOWN.get(name)
    # A pass that repeats a pipeline edits the IR before each round.
    pipeline = _PIPELINE_OPTION.search(options or "")
    names = re.findall(r"[\w-]+", pipeline[1]) if pipeline else []
    return Wrapper(frozenset(names), frozenset(names[:1]))
