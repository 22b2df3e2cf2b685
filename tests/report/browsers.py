"""Chromium and Firefox behind one small interface. They load only the files that the tests write.

Playwright cannot drive Debian's Firefox, so that is driven through Marionette, Firefox's own protocol.
"""

import base64
import shutil
from contextlib import contextmanager

WATCH_ERRORS = """() => {
    window.errors = [];
    addEventListener("error", event => errors.push(event.message));
    addEventListener("securitypolicyviolation", event => errors.push(event.blockedURI));
}"""
WAIT_FOR = """selector => new Promise(done => {
    const look = () => document.querySelector(selector) ? done(true) : setTimeout(look, 10);
    look();
})"""


class Browser:
    def open(self, path, width):
        self.check()
        self.load(path.as_uri(), width)
        self.wait_for("body[data-ready]")
        self.run(WATCH_ERRORS)

    def check(self):
        assert self.run("() => window.errors ?? []") == []

    def wait_for(self, selector):
        self.run(WAIT_FOR, selector)

    def each(self, selector, expression):
        """A JavaScript expression of `it`, for each element that is displayed."""
        found = "[...document.querySelectorAll(selector)].filter(it => it.checkVisibility({visibilityProperty: true}))"
        return self.run(f"selector => {found}.map(it => {expression})", selector)

    def texts(self, selector):
        return [" ".join(text.split()) for text in self.each(selector, "it.innerText ?? it.textContent")]

    def text(self, selector):
        return self.texts(selector)[0]

    def set(self, selector, value):
        self.run(
            """([selector, value]) => {
                const control = Object.assign(document.querySelector(selector), {value});
                for (const type of ["input", "change"]) control.dispatchEvent(new Event(type, {bubbles: true}));
            }""",
            [selector, value],
        )


class Chromium(Browser):
    def __init__(self, page):
        self._page = page

    def load(self, address, width):
        self._page.set_viewport_size({"width": width, "height": 800})
        self._page.goto(address)

    def run(self, function, argument=None):
        return self._page.evaluate(function, argument)

    def click(self, selector):
        self._page.locator(selector).first.click()

    def press(self, key):
        self._page.keyboard.press(key)

    def type(self, selector, text):
        self._page.locator(selector).press_sequentially(text)

    def pdf(self):
        return self._page.pdf(format="A4")


class Firefox(Browser):
    def __init__(self, driver):
        self._driver = driver

    def load(self, address, width):
        frame = self.run("() => outerHeight - innerHeight")
        self._driver.set_window_rect(width=width, height=800 + frame)  # It is never narrower than about 500 px.
        self._driver.navigate(address)

    def run(self, function, argument=None):
        return self._driver.execute_script(f"return ({function})(arguments[0])", [argument], sandbox=None)

    def click(self, selector):
        self._driver.find_element("css selector", selector).click()

    def press(self, key):
        key = {"Enter": "\ue006", "Space": " ", "Tab": "\ue004"}.get(key, key)
        self._driver.actions.sequence("key", "keyboard").key_down(key).key_up(key).perform()

    def type(self, selector, text):
        self._driver.find_element("css selector", selector).send_keys(text)

    def pdf(self):
        page = {"page": {"width": 21.0, "height": 29.7}, "shrinkToFit": False, "background": True}
        return base64.b64decode(self._driver._send_message("WebDriver:Print", page, key="value"))


@contextmanager
def chromium(folder):
    """No page may raise an error or ask for anything but itself."""
    from playwright.sync_api import sync_playwright

    complaints = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-quic"])
        page = browser.new_context(offline=True).new_page()
        page.set_default_timeout(20_000)
        # A page that fails to start is closed, since nothing else would end the wait for it.
        page.on("pageerror", lambda error: (complaints.append(error), page.close()))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("request", lambda request: request.url.startswith(folder.as_uri()) or complaints.append(request.url))
        yield Chromium(page)
        browser.close()
    assert not complaints


@contextmanager
def firefox(folder):
    from marionette_driver.marionette import Marionette

    # Without names to look up, Firefox cannot reach its own services either.
    preferences = {"network.dns.disabled": True, "focusmanager.testmode": True}
    driver = Marionette(
        bin=shutil.which("firefox-esr"), headless=True, port=0, prefs=preferences, gecko_log=str(folder / "firefox.log")
    )
    try:
        driver.start_session()
        driver.timeout.script = 60
        yield Firefox(driver)
    finally:
        driver.cleanup()
