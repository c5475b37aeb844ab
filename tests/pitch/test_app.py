"""`kit pitch serve`, in a real browser. The tests share one server, which the last of them stops."""

import base64
import io
import os
import shutil
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import numpy as np
import pytest
from matplotlib.image import imread

import kit

webdriver = pytest.importorskip("selenium.webdriver")
ui = pytest.importorskip("selenium.webdriver.support.ui")

HOME, AWAY = "Borussia Verein für Leibesübungen 1900 Mönchengladbach", "Wolverhampton Wanderers Women's Football Club"
ODD_NAME = "<img src=x> & $\\oops$"
PITCHES = ("field", "stationary", "game", "heat_map")
QUIET = "disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync"


@pytest.fixture(scope="module")
def named_model(season):
    return kit.pitch.Model().fit(season.table.replace({"Team 01": HOME, "Team 02": AWAY, "Team 04": ODD_NAME}))


@pytest.fixture(scope="module")
def server(named_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    named_model.save(folder / "pitch.kit")
    command = [sys.executable, "-m", "kit", "pitch", "serve", folder / "pitch.kit", "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | {"XDG_CACHE_HOME": str(folder)}
    ) as server:
        try:
            server.address = server.stdout.readline().split()[2]
            yield server
        finally:
            server.kill()


@pytest.fixture(scope="module")
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("chromium and chromedriver are not on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium then refuses to start in its sandbox
    for flag in ("headless", *QUIET.split(), "disable-dev-shm-usage", *["no-sandbox"] * as_root):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


class Page:
    def __init__(self, browser, address):
        self.browser, self.address = browser, address

    def open(self, width=390, **choices):
        screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width < 500}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        self.browser.get(f"{self.address}/?{urlencode({'home': HOME, 'away': AWAY, 'games': 12} | choices)}")

    def __getitem__(self, name):
        return self.browser.find_element("id", name)

    def wait_for(self, condition):
        ui.WebDriverWait(self.browser, 60, poll_frequency=0.1).until(lambda _: condition())

    def pictures(self):
        """By the id of its place, each one's `src`, `alt` and `width` on the screen."""
        return self.browser.execute_script(
            "return Object.fromEntries([...document.images].filter(i => i.naturalWidth)"
            ".map(i => [i.parentElement.id, {src: i.src, alt: i.alt, width: i.width}]))"
        )

    def says(self, name):
        return self.pictures().get(name, {}).get("alt", "")

    def type(self, name, text):
        keys = webdriver.Keys
        self[name].send_keys(keys.CONTROL, "a", keys.NULL, text, keys.TAB)

    def choose(self, name, team):
        ui.Select(self[name]).select_by_visible_text(team)


@pytest.fixture
def page(browser, server):
    return Page(browser, server.address)


@pytest.fixture
def _only_the_game(browser):
    """Hides the other plots, which the server then does not spend its time on."""
    script = """
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(".picture:not(#game) { display: none !important }");
    document.adoptedStyleSheets = [sheet];
    """
    added = browser.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": script})
    yield
    browser.execute_cdp_cmd("Page.removeScriptToEvaluateOnNewDocument", added)


def ink(picture):
    """Which pixels are dark."""
    return imread(io.BytesIO(base64.b64decode(picture["src"].partition(",")[2])))[..., :3].mean(axis=2) < 0.8


def longest_line(dark):
    edges = np.flatnonzero(np.diff(np.pad(dark, [(0, 0), (1, 1)]).ravel()))
    return np.diff(edges)[::2].max()


@pytest.mark.parametrize(("width", "least_pitch"), [(1366, 500), (390, 310)])
def test_long_names_leave_whole_titles_a_large_pitch_and_one_direction(page, width, least_pitch):
    page.open(width, side="away")
    page.wait_for(lambda: len(page.pictures()) == 6)
    pictures = page.pictures()
    for name, picture in pictures.items():
        dark = ink(picture)
        assert not dark[:, [0, -1]].any(), f"{name} is cut at a side"
        assert not dark[[0, -1]].any(), f"{name} is cut at the top or the foot"
        assert dark.shape[1] == pytest.approx(picture["width"], abs=2), f"{name} and its letters are scaled"
        if name in PITCHES:
            assert longest_line(dark) >= least_pitch, name
            assert HOME in picture["alt"]
            assert f"← {AWAY} attack to the left" in picture["alt"]
    assert f"{HOME} attack to the right →" in pictures["heat_map"]["alt"]
    assert page.browser.execute_script("return document.documentElement.scrollWidth") <= width
    assert max(page[name].rect["y"] for name in ("home", "away", "games")) < min(600, page["difference"].rect["y"])
    assert page["summary"].rect["width"] == page["summary"].get_property("scrollWidth")


@pytest.mark.usefixtures("_only_the_game")
def test_the_page_follows_its_choices_and_keeps_them(page, named_model):
    page.open(games=1)
    page.wait_for(lambda: "too few to tell" in page["summary"].text)
    page.choose("away", ODD_NAME)
    page["neutral"].click()
    page.type("games", "12")
    page.type("number", "8")
    match = named_model.simulate(HOME, ODD_NAME, 12, neutral=True)
    title = "Game 8: {} {}-{} {}".format(HOME, *match.games.iloc[7, :2], ODD_NAME)
    page.wait_for(lambda: page["summary"].text == str(match) and page.says("game").startswith(title))
    words = set(page.browser.find_element("tag name", "main").text.lower().split())
    assert not words & {"home", "away", "simulated:"}

    page.browser.refresh()
    page.wait_for(lambda: page["summary"].text == str(match) and page.says("game").startswith(title))
    assert not page["working"].is_displayed()
    loaded = page.browser.execute_script("return performance.getEntriesByType('resource').map(entry => entry.name)")
    assert {urlsplit(url).netloc for url in loaded} == {urlsplit(page.address).netloc}


def test_a_refused_choice_gives_a_message_and_no_plot_of_it(page):
    page.open(number=13)
    refusal = "There is no such game. Choose a whole number from 1 to 12."
    page.wait_for(lambda: page["game"].text == refusal)
    for number in ("-1", "2.7"):
        page.type("number", "12")
        page.wait_for(lambda: page.says("game").startswith("Game 12:"))
        page.type("number", number)
        page.wait_for(lambda: page["game"].text == refusal)

    page.choose("away", HOME)
    page.wait_for(lambda: "cannot play itself" in page["problem"].text and not page.pictures())
    assert page["problem"].find_element("css selector", ".alert-danger").get_attribute("role") == "alert"
    assert page["summary"].text == ""
    page.type("games", "0")
    page.choose("away", AWAY)
    page.wait_for(lambda: page["problem"].text == "Choose a whole number of games from 1 to 200,000.")


def test_a_long_run_shows_its_progress_and_holds_up_no_other_tab(page):
    page.open(games=200_000)
    page.wait_for(lambda: page["summary"].text.startswith("Playing 200,000 games"))
    assert set(page.pictures()) <= {"field", "stationary"}
    first = page.browser.current_window_handle
    page.browser.switch_to.new_window("tab")
    page.open(away=HOME)
    page.wait_for(lambda: "cannot play itself" in page["problem"].text)
    page.browser.close()
    page.browser.switch_to.window(first)
    assert page["summary"].text.startswith("Playing 200,000 games")
    page.type("games", "3")
    page.wait_for(lambda: "3 games" in page["summary"].text)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # Shiny's imports
def test_the_default_season_is_said_to_be_simulated(model):
    from kit.pitch._page import page

    nonsense = {"home": "Leeds", "games": "many", "minute": "500"}
    assert "This season is simulated" in str(page(model, model.teams_[:2], nonsense, simulated=True))


def test_the_app_answers_only_to_this_computers_names(server):
    assert urlsplit(server.address).hostname == "127.0.0.1"
    for host, status in (("localhost", 200), ("elsewhere.test", 400)):
        connection = HTTPConnection(urlsplit(server.address).netloc, timeout=60)
        connection.request("GET", "/", headers={"Host": host})
        with connection.getresponse() as response:
            assert response.status == status
        connection.close()


def test_the_page_says_that_the_server_has_stopped(page, server):
    page.open(away=HOME)
    page.wait_for(lambda: page["problem"].text)
    assert not page["stopped"].is_displayed()
    server.kill()
    page.wait_for(lambda: "The server has stopped" in page["stopped"].text)
