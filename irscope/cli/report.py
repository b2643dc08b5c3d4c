"""irscope report"""

from irscope.analysis.ledger import Ledger
from irscope.analysis.search import search
from irscope.cli.invocation import Invocation
from irscope.errors import IrscopeError
from irscope.report.markdown import report_markdown
from irscope.report.saving import check_target, save_page
from irscope.report.subject import Subject


def run(invocation: Invocation) -> int:
    options, output = invocation.options, invocation.output
    if options.json:
        raise IrscopeError("report has no --json; it writes Markdown, or a page with --html FILE")
    if options.html is None:
        output.encoded([report_markdown(_subject(invocation), invocation.checkpoint).encode()])
        return 0
    # Importing these takes over half as long as the rest of start-up.
    from irscope.report.page import page_blocks
    from irscope.report.styles import page_theme

    # Both are refused before a compile that may take minutes.
    theme = page_theme(options.theme).name
    if options.html != "-":
        check_target(options.html)
    blocks = page_blocks(_subject(invocation), theme, invocation.checkpoint)
    if options.html == "-":
        output.encoded(list(blocks))
    else:
        save_page(options.html, blocks)
    return 0


def _subject(invocation: Invocation) -> Subject:
    options, checkpoint = invocation.options, invocation.checkpoint
    query = invocation.grep and invocation.query(invocation.grep.text)
    timeline, focus = invocation.timeline, invocation.focus
    first, last = (None, None) if options.step is None else timeline.span(options.step)
    found = search(Ledger(timeline, focus, checkpoint), query, checkpoint) if query else None
    if last is None:
        timeline.read_all(checkpoint)
        invocation.report_problems(timeline)
    return Subject(timeline, invocation.source, first, last, found, focus)
