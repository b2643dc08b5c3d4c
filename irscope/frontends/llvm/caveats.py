"""Why an LLVM dump may show more, or less, than its pass did."""

from irscope.timeline.observation import Caveat

_WHOLE_FUNCTION = "-print-loop-func-scope prints its function"
_OUTSIDE = (
    "changes outside the printed loop fragments belong to the run of loop passes before this row"
)

FRAGMENT = Caveat(
    "loop fragment: only the loop was printed, so this pass may have changed more; "
    + _WHOLE_FUNCTION
)
STRAY_FRAGMENT = Caveat(
    f"loop fragment: it fits no loop that is known, so its result is not shown; {_WHOLE_FUNCTION}"
)
REGION = Caveat("only some blocks were printed, so this pass may have changed more")
STRAY_REGION = Caveat("only some blocks were printed, and their labels do not say which")
LOOP_RUN = Caveat(
    "the diff includes whatever the loop passes before this one did outside their loop fragments",
    shared_with="the loop passes before it",
)
LOOP_DELETED = Caveat("the pass removed what it ran on, such as a loop, and printed nothing")
OTHER_IDS = Caveat(
    "it changed attributes or metadata, which a dump of a function names only by number; "
    "-print-module-scope shows them",
    voids_diff=True,
)
UNUSED_CALLEE = Caveat(
    "no call is left to a function that it inlined, and no later dump shows whether that is gone"
)
AFTER_LOOPS = Caveat(
    f"{_OUTSIDE}, and cannot be told from this pass's own, so it is blamed for neither",
    is_excuse=True,
    cause="the work of that pass or of the loop passes before it",
)
BY_LOOPS = Caveat(
    f"{_OUTSIDE}, and are not in its diff",
    is_excuse=True,
    cause="the work of the loop passes before it",
)
AFTER_REGION = Caveat(
    "the pass before printed only some blocks, so its edits cannot be told from this pass's own",
    is_excuse=True,
    cause="the work of that pass or of the one before it",
)
AFTER_SILENCE = Caveat(
    "a loop is gone, and -print-changed=quiet does not name the loop passes that remove one, "
    "so no pass is blamed",
    is_excuse=True,
)
AFTER_UNPRINTED = Caveat(
    "-print-changed leaves out the code generator's loop passes, such as loop-reduce, so no pass "
    "is blamed",
    is_excuse=True,
)
AFTER_CALLEE = Caveat(
    "a pass on a callee rewrote the calls to it, so no pass is blamed here", is_excuse=True
)
SIDE_EFFECTS = Caveat(
    "passes on single functions may have changed declarations, globals and attributes, or "
    "removed functions; no pass is blamed for that",
    is_excuse=True,
)
