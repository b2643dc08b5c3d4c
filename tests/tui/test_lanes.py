import threading
import time

from irscope.tui.lanes import Lanes


def test_a_job_that_stands_aside_makes_way_for_its_successor():
    lanes, answers, has_answered = Lanes(lambda action: action()), [], threading.Event()

    def first(checkpoint):
        lanes.page.deliver(lambda: answers.append("out of date"))
        has_answered.set()
        checkpoint("")

    lanes._frame_due = time.monotonic() + 3600
    lanes.page.stream(first)
    assert has_answered.wait(10)
    time.sleep(0.05)
    lanes.page.run(lambda _checkpoint: "new", answers.append)
    assert lanes.page.idle.wait(10)
    lanes.drain()
    assert answers == ["new"]
