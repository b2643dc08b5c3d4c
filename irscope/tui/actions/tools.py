"""Looking inside a pass, and at what the program computes. Both run the real tools."""

from irscope.tui.browser import Browser


def rewrites(browser: Browser) -> None:
    raise NotImplementedError


def values(browser: Browser) -> None:
    raise NotImplementedError
