import os
import shutil
import threading
from base64 import b64encode
from uuid import uuid4

import pytest

from zhudag.review.app import build_app
from zhudag.review.scans import ScanSource
from zhudag.review.server import listen, make_server

USERS = {"Pema": "a long password", "Tashi": "another long one", "པདྨ": "yet another long one"}


@pytest.fixture(scope="module")
def serve():
    """`serve(store)` gives the URL of a review page for that store. One server shows whichever was given last."""
    apps = []

    async def latest(scope, receive, send):
        await apps[0](scope, receive, send)

    def show(store, who="Pema", images=None, image_url=None):
        apps[:] = [build_app(store, who, ScanSource(images, image_url))]
        return f"http://127.0.0.1:{listener.getsockname()[1]}/"

    with listen("127.0.0.1", 0, authenticated=False) as listener:
        server = make_server(latest)
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        yield show
        server.should_exit = True
        thread.join()


@pytest.fixture(scope="module")
def chromium(missing, needed):
    """Not for the whole session: Playwright keeps an event loop running in this thread, and other tests fork."""
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        missing("Chromium is not installed")
    with needed("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"], env=dict(os.environ))


class Editor:
    """Someone at a browser."""

    def __init__(self, tab):
        self.tab, self.errors, self.requests = tab, [], []
        self._listeners = {
            "pageerror": lambda error: self.errors.append(error),
            "request": lambda request: self.requests.append(request.url),
        }
        for event, listener in self._listeners.items():
            tab.on(event, listener)

    def leave(self):
        """A view saves its place as it closes, so the tab forgets only after that."""
        self.tab.context.set_offline(False)
        self.tab.evaluate("addEventListener('pagehide', () => (sessionStorage.clear(), localStorage.clear()))")
        for event, listener in self._listeners.items():
            self.tab.remove_listener(event, listener)

    def open(self, url):
        """Loads it anew, even if only the part after # differs."""
        place, _, view = url.partition("#")
        self.tab.goto(f"{place.partition('?')[0]}?{uuid4().hex}#{view}")
        self.until("document.querySelector('main > *')")
        return self

    def until(self, condition):
        self.tab.wait_for_function(f"() => {condition}")

    def settle(self):
        """Until every key and click has had its effect, or a dialog waits for an answer."""
        self.until(
            "document.querySelector('dialog[open]:not([aria-busy=true])')"
            " || !document.querySelector('[aria-busy=true], dialog')"
        )

    def press(self, *keys):
        """As fast as the browser takes them."""
        for key in keys:
            self.tab.keyboard.press(key)
        self.settle()

    def click(self, label, clicks=1):
        button = self.tab.locator(f"button:enabled:has(> span:text-is('{label}'))").first
        button.click(click_count=clicks, delay=20 * (clicks - 1))
        self.settle()

    def enter(self, text, key="Enter"):
        """Answer the dialog that is opening."""
        self.tab.fill("dialog textarea", text)
        self.press(key)

    def follow(self, selector):
        self.tab.keyboard.press("Enter")
        self.tab.wait_for_selector(selector)

    def sees(self, selector):
        return self.tab.locator(selector).all_text_contents()

    def box(self, selector):
        return self.tab.locator(selector).first.bounding_box()

    @property
    def text(self):
        return "\n".join(self.sees(".line"))

    @property
    def glosses(self):
        return self.tab.eval_on_selector_all("[data-gloss]", "all => all.map((word) => word.dataset.gloss)")

    @property
    def notice(self):
        return self.sees("#notice")[0]


@pytest.fixture(scope="module")
def tabs():
    """A new window costs more than most tests do, so each test takes over those of the one before."""
    return []


@pytest.fixture
def new_editor(chromium, tabs):
    editors = []

    def new(name=None, width=1280):
        if len(tabs) == len(editors):
            tabs.append(chromium.new_page())
        tab = tabs[len(editors)]
        tab.set_viewport_size({"width": width, "height": 800})
        signature = b64encode(f"{name}:{USERS.get(name)}".encode()).decode()
        tab.set_extra_http_headers({"Authorization": f"Basic {signature}"} if name else {})
        editors.append(Editor(tab))
        return editors[-1]

    yield new
    for editor in editors:
        editor.leave()
    assert [error for editor in editors for error in editor.errors] == []


@pytest.fixture
def visit(serve, new_editor):
    """`visit(desk)` gives Pema, at page v/1 of that store."""

    def start(desk, address="page?page=v/1", width=1280, **scans):
        return new_editor(width=width).open(f"{serve(desk.store, **scans)}#/{address}")

    return start


@pytest.fixture
def users():
    return USERS
