"""The system's Chromium, driven by Playwright."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
DESKTOP, PHONE = {"width": 1280, "height": 860}, {"width": 375, "height": 812}
SMALL_PHONE = {"width": 320, "height": 640}
NAME_WITH_MARKUP = "<img src=x onerror=alert(1)> & a_rather_long_name_with_no_break"

# Each window would load the address bar's own pages, which cost more CPU than the dashboard.
_UNUSED_FEATURES = "WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,SpareRendererForSitePerProcess"
_SWITCHES = ["--disable-gpu", "--disable-quic", f"--disable-features={_UNUSED_FEATURES}"]

_LAYOUT_FAULTS = """() => {
  const scope = [...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body;
  const faults = [];
  for (const each of [scope, ...scope.querySelectorAll("*")]) {
    if (each.closest("svg, select") || !each.checkVisibility()) continue;
    const fault = (what) => faults.push(`${what}: ${each.outerHTML.slice(0, 80)}`);
    const { left, right } = each.getBoundingClientRect();
    if (left < 0 || right > innerWidth) fault("off the screen");
    const mustHold = each.matches("button") || getComputedStyle(each).overflowX !== "visible";
    if (mustHold && each.scrollWidth > each.clientWidth && !each.matches("input")) fault("cut off");
    if (each.matches("button, input, select")) {
      const { width, height } = (each.closest("label, tr") ?? each).getBoundingClientRect();
      if (Math.min(width, height) < 43.9) fault("too small for a finger");
    }
  }
  return faults;
}"""


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_SWITCHES)
        yield browser
        browser.close()


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def press(scope, name):
    """By keyboard, so that whatever a test does can be done without a pointer."""
    control = button(scope, name)
    expect(control).to_be_enabled()
    control.press("Enter")


def layout_faults(page):
    """What is wrong with the page, or with its topmost dialog, for someone who holds a phone."""
    return page.evaluate(_LAYOUT_FAULTS)
