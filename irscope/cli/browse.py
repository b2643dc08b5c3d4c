"""irscope SOURCE"""

import gc
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from irscope.cli import list as list_command
from irscope.cli.invocation import Invocation
from irscope.errors import IrscopeError
from irscope.timeline.timeline import Timeline
from irscope.workspace.paths import PathSource

if TYPE_CHECKING:
    from irscope.tui.state import State

# Worker threads hand the GIL back to the UI this often. Python's default is 5 ms.
_SWITCH_SECONDS = 0.0002
# Dumps that load within this time are on the very first frame.
_FIRST_READ_SECONDS = 0.05
# Collecting the older generations holds up keys for 30 to 100 ms, so it is left for reruns.
_YOUNG_COLLECTIONS_ONLY = (5_000, 1 << 30, 1 << 30)


def run(invocation: Invocation) -> int:
    if not sys.stdout.isatty() or invocation.options.json:
        return list_command.run(invocation)
    return browse(invocation)


def browse(
    invocation: Invocation,
    against: Timeline | None = None,
    prepare: "Callable[[State], None] | None" = None,
) -> int:
    options = invocation.options
    if not sys.stdout.isatty():
        raise IrscopeError("the browser needs a terminal")
    query = invocation.query(getattr(options, "search", None) or "")
    source = invocation.source
    source.locate_if_free()
    for path in source.request.paths if not source.request.watch else ():
        if path != "-" and not os.path.exists(path):
            raise IrscopeError(f"{path}: No such file or directory; --watch waits for it")
    if isinstance(source, PathSource):
        source.start_early()
    _attach_terminal()

    # These are three quarters of the launch, and the other core is already reading.
    from irscope.render.theme import load_theme
    from irscope.tui.app import BrowserApp
    from irscope.tui.browser import Browser
    from irscope.tui.state import OtherRun, Searching, State

    state = State(load_theme(options.theme), invocation.asked_focus, search=Searching(query))
    state.display.raw = options.raw
    state.source.wanted = options.compile or ""
    state.other = OtherRun.named(against) if against else OtherRun()
    browser = Browser(state, source)
    if prepare:
        prepare(state)
    browser.loader.has_published.wait(_FIRST_READ_SECONDS)
    app = BrowserApp(browser)
    app.take_signals()
    gc.freeze()  # or the first collection adds 5% to a launch that is at its limit
    gc.set_threshold(*_YOUNG_COLLECTIONS_ONLY)
    gc.enable()
    sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        app.run(mouse=not options.no_mouse)
    finally:
        browser.close()
    for traceback in browser.bugs.values():
        invocation.output.note(f"please report this bug:\n{traceback}")
    if state.timeline is None and state.source.error and not source.request.watch:
        raise IrscopeError(state.source.error)
    return app.return_code or 0


def _attach_terminal() -> None:
    """Textual reads keys from the standard input and draws on the standard error."""
    if not os.isatty(0):
        os.dup2(os.open("/dev/tty", os.O_RDWR), 0)
    if not os.isatty(2):
        os.dup2(1, 2)
