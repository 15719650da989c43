"""Chromium and Firefox behind the two calls that a test of both needs. Neither may use the network."""

import shutil
from contextlib import contextmanager

import pytest

QUIET_CHROMIUM = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
QUIET_FIREFOX = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.region.update.enabled": False,
    "browser.safebrowsing.downloads.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
}
# The page unpacks its data before it builds anything, and ends with its footer.
BUILT = """() => new Promise(function wait(done) {
    document.querySelector("footer") && !document.querySelector(".drawing:empty") ? done() : setTimeout(wait, 10, done);
})"""


class Browser:
    """`evaluate(function, argument)` runs the text of a function, and waits for its result."""

    def __init__(self, go_to, evaluate):
        self.go_to, self.evaluate = go_to, evaluate

    def open(self, url):
        self.go_to("about:blank")
        self.go_to(url)
        self.evaluate(BUILT, None)


@contextmanager
def chromium():
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET_CHROMIUM)
        page = browser.new_page(viewport={"width": 1200, "height": 900})
        yield Browser(page.goto, page.evaluate)
        browser.close()


@contextmanager
def firefox():
    """Playwright drives only its own build of Firefox."""
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr")
    for argument in ("--headless", "--width=1200", "--height=900"):
        options.add_argument(argument)
    for name, value in QUIET_FIREFOX.items():
        options.set_preference(name, value)
    with webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver"))) as driver:
        driver.set_script_timeout(120)
        yield Browser(
            driver.get, lambda function, argument: driver.execute_script(f"return ({function})(arguments[0])", argument)
        )
