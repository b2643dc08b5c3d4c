"""Asks the compilers inside a Python script for dumps, through variables."""

from collections.abc import Mapping

_TRITON = {"MLIR_ENABLE_DUMP": "1", "TRITON_ALWAYS_COMPILE": "1"}  # a cache hit prints nothing
# `.*` would leave out the passes that report no change. --xla_dump_emitter_re is not here, because
# threads then share a kernel's log, and often crash the script.
# Two processes number their modules alike, and only a timestamp keeps their files apart.
_EVERY_HLO_PASS = "--xla_dump_hlo_pass_re=.+ --xla_dump_include_timestamp"


def variables(own: Mapping[str, str], folder: str) -> dict[str, str]:
    """Where the user already dumps to a place of their own, more dumps would change that."""
    added = {} if "MLIR_DUMP_PATH" in own else {k: own.get(k, v) for k, v in _TRITON.items()}
    given = own.get("XLA_FLAGS", "")
    if "xla_dump_to" not in given:
        added["XLA_FLAGS"] = f"--xla_dump_to='{folder}' {_EVERY_HLO_PASS} {given}".rstrip()
    return added
