"""What the reader's tests share."""

import json

from axe_playwright_python.sync_playwright import Axe

from benchmarks.provider import Stream

PHONE, DESKTOP = {"width": 375, "height": 740}, {"width": 1280, "height": 800}
FIRST_HALF = "The river is *low* tonight.\nYou count the coins twice"
WHOLE = f"{FIRST_HALF}, and come up short.\n\nSomeone knocks."
PARAGRAPHS = ["The river is low tonight.", "You count the coins twice, and come up short.", "Someone knocks."]
MARKUP = '<img src=x onerror="alert(1)"> & </p><script>alert(2)</script>'


def pause_next_page(model, narrative=WHOLE, after="twice"):
    """Hold the next page after the given words, until the returned event is set."""
    resume = model.hold(f"the rest of {narrative}")  # a hold, so that a test that fails still lets go
    resume.clear()

    def reply(received, usual):
        text = json.dumps(usual | {"narrative": narrative})
        return Stream(text, pause_at=text.index(after) + len(after), resume=resume)

    model.next("page_writer", reply)
    return resume


def watch_console(tab):
    """The errors that the tab reports from now on."""
    errors = []
    tab.on("console", lambda message: message.type == "error" and errors.append(message.text))
    tab.on("pageerror", lambda error: errors.append(str(error)))
    return errors


def assert_accessible(tab):
    results = Axe().run(tab)
    assert results.violations_count == 0, results.generate_report()
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")


def button(tab, name):
    return tab.get_by_role("button", name=name, exact=True)
