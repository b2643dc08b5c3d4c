"""The floor: a Textual app with one Line API pane, which `j` repaints with highlighted lines."""

from rich.segment import Segment
from rich.style import Style
from textual.app import App
from textual.strip import Strip
from textual.widget import Widget

STYLES = [Style(color=colour) for colour in ("#82aaff", "#e2c08d", "#5fcfc4", "#d4d8e2")]


class Pane(Widget):
    frame = 0

    def render_line(self, y):
        words = (f"frame{self.frame}:{y}:{x} " for x in range(self.size.width // 14))
        segments = [Segment(word, STYLES[at % 4]) for at, word in enumerate(words)]
        return Strip(segments).adjust_cell_length(self.size.width)


class Bare(App):
    def compose(self):
        yield Pane()

    def key_j(self):
        pane = self.query_one(Pane)
        pane.frame += 1
        pane.refresh()


if __name__ == "__main__":
    Bare().run()
