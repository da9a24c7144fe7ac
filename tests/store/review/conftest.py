import os
import shutil
import threading
from contextlib import ExitStack

import pytest

from zhudag.review.app import build_app
from zhudag.review.images import ImageLinks
from zhudag.review.server import listen, make_server


@pytest.fixture
def serve():
    """`serve(store)` runs the review page on a free loopback port, and gives its URL."""

    def start(store, who="Pema", images=None):
        listener = stack.enter_context(listen("127.0.0.1", 0, authenticated=False))
        server = make_server(build_app(store, who, ImageLinks(images)))
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        return f"http://127.0.0.1:{listener.getsockname()[1]}/"

    with ExitStack() as stack:
        yield start


@pytest.fixture(scope="module")
def chromium(missing, needed):
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        missing("Chromium is not installed")
    with needed("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, env=dict(os.environ))


class Editor:
    """Someone at a browser."""

    def __init__(self, tab):
        self.tab, self.errors, self.requests = tab, [], []
        tab.on("pageerror", lambda error: self.errors.append(error))
        tab.on("request", lambda request: self.requests.append(request.url))

    def open(self, url):
        self.tab.goto("about:blank")
        self.tab.goto(url)
        self.tab.wait_for_selector("main > *")

    def press(self, *keys):
        """As fast as the browser takes them; then wait until all have had their effect."""
        for key in keys:
            self.tab.keyboard.press(key)
        self.tab.wait_for_selector("body:not([aria-busy=true]), dialog[open]")

    def enter(self, text):
        """Answer the dialog that is opening."""
        self.tab.fill("dialog textarea", text)
        self.tab.keyboard.press("Enter")
        self.tab.wait_for_selector("body[aria-busy=false]")

    def follow(self, selector):
        self.tab.keyboard.press("Enter")
        self.tab.wait_for_selector(selector)

    def sees(self, selector):
        return self.tab.locator(selector).all_text_contents()


@pytest.fixture
def new_editor(chromium):
    editors = []

    def new(**options):
        editors.append(Editor(chromium.new_page(**options)))
        editors[-1].tab.set_default_timeout(15_000)
        return editors[-1]

    yield new
    for editor in editors:
        editor.tab.close()
    assert [error for editor in editors for error in editor.errors] == []
