"""`kit pitch serve`, in a real browser."""

import os
import shutil
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

import kit

webdriver = pytest.importorskip("selenium.webdriver")
ui = pytest.importorskip("selenium.webdriver.support.ui")

ODD_NAME = "<img src=x> & $\\oops$"
QUIET = ("headless", "disable-gpu", "no-first-run", "disable-background-networking", "disable-component-update")


@pytest.fixture(scope="module")
def odd_model(season):
    return kit.pitch.Model().fit(season.table.replace("Team 04", ODD_NAME))


@pytest.fixture(scope="module")
def address(odd_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    odd_model.save(folder / "pitch.kit")
    command = [sys.executable, "-m", "kit", "pitch", "serve", folder / "pitch.kit", "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | {"XDG_CACHE_HOME": str(folder)}
    ) as server:
        try:
            yield server.stdout.readline().split()[2]
        finally:
            server.kill()


@pytest.fixture
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("chromium and chromedriver are not on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium then refuses to start in its sandbox
    for flag in (*QUIET, "disable-dev-shm-usage", "window-size=1400,1400", *["no-sandbox"] * as_root):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


def test_picking_teams_and_games_shows_their_simulation(browser, address, odd_model):
    def wait_for(condition):
        ui.WebDriverWait(browser, 60, poll_frequency=0.4).until(lambda _: condition())

    def summary():
        return browser.find_element("id", "summary").text

    def pictures():
        return browser.execute_script("return [...document.images].filter(i => i.naturalWidth).map(i => i.src)")

    def type_games(text):
        keys = webdriver.Keys
        browser.find_element("id", "games").send_keys(keys.CONTROL, "a", keys.NULL, text, keys.TAB)

    browser.get(address)
    wait_for(lambda: len(pictures()) == 6)
    first, (best, second) = pictures(), odd_model.ratings_.index[:2]
    assert summary().startswith(f"{best} v {second}, 10,000 games")

    type_games("0")
    wait_for(lambda: "choose a whole number of games" in summary())
    other = next(team for team in odd_model.teams_ if team not in (best, second))
    ui.Select(browser.find_element("id", "away")).select_by_visible_text(other)
    type_games("16")
    expected = str(odd_model.simulate(best, other, 16))
    wait_for(lambda: summary() == expected and len(set(pictures()) - set(first)) == 6)
    assert ODD_NAME in (best, second, other)

    loaded = browser.execute_script("return performance.getEntriesByType('resource').map(entry => entry.name)")
    assert {urlsplit(url).netloc for url in loaded} == {urlsplit(address).netloc}


def test_the_app_answers_only_to_this_computers_names(address):
    assert urlsplit(address).hostname == "127.0.0.1"
    for host, status in (("localhost", 200), ("elsewhere.test", 400)):
        connection = HTTPConnection(urlsplit(address).netloc, timeout=60)
        connection.request("GET", "/", headers={"Host": host})
        with connection.getresponse() as response:
            assert response.status == status
        connection.close()
