"""Drive the front end's pages without a browser."""

import html
import re

from streamlit.testing.v1 import AppTest


def page(workspace, name):
    def script(workspace, name):
        from aspire_graph.ui.app import VIEWS, frame

        frame(workspace, VIEWS[name])

    return AppTest.from_function(script, args=(workspace, name), default_timeout=90).run()


def markup(app):
    assert not app.exception
    return "\n".join(element.proto.body for element in app.get("html"))


def text(app):
    found = " ".join(html.unescape(re.sub(r"<[^>]+>", "", markup(app))).split())
    assert "This is a fault in Aspire Graph" not in found, found
    return found


def labelled(elements, label):
    return next(element for element in elements if element.label.startswith(label))


def press(app, label, task=None):
    """`task` gives the work that the click starts, to wait for."""
    labelled(app.button, label).click().run()
    if task:
        task().wait()
        app.run()
    return app


def searching(suite):
    return lambda: suite.driver(suite.listed("search")[0].path).task
