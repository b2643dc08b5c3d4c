"""Asks the compilers inside a Python script for dumps, through variables."""

import subprocess
from collections.abc import Mapping

_TRITON = {"MLIR_ENABLE_DUMP": "1", "TRITON_ALWAYS_COMPILE": "1"}  # a cache hit prints nothing
# XLA aborts on a flag that it does not know.
_HAS_EMITTER_FLAG = (
    "from importlib.metadata import version as v;"
    "exit([*map(int, v('jaxlib').split('.')[:2])] < [0, 9])"
)


def variables(own: Mapping[str, str], folder: str, interpreter: str) -> dict[str, str]:
    """Where the user already dumps to a place of their own, more dumps would change that."""
    added = {} if "MLIR_DUMP_PATH" in own else {k: own.get(k, v) for k, v in _TRITON.items()}
    given = own.get("XLA_FLAGS", "")
    if "xla_dump" not in given:
        # `.*` would leave out the passes that report no change.
        flags = [given, f"--xla_dump_to='{folder}'", "--xla_dump_hlo_pass_re=.+"]
        probe = [interpreter, "-c", _HAS_EMITTER_FLAG]
        if interpreter and not subprocess.run(probe, input=b"", capture_output=True).returncode:
            flags.append("--xla_dump_emitter_re=.*")
        added["XLA_FLAGS"] = " ".join(flags).strip()
    return added
