"""The errors that irscope reports to its user instead of a traceback."""


class IrscopeError(Exception):
    """Bad input or a missing tool. The message names the cause."""


class Cancelled(Exception):  # noqa: N818 - not an error: the answer is no longer wanted
    """Raised by a `Checkpoint` to stop work that is out of date."""


def describe(error: OSError) -> str:
    cause = error.strerror or str(error)
    return f"{error.filename}: {cause}" if error.filename else cause
