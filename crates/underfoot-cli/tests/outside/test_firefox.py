"""Work survives a reload and is saved in Debian's Firefox, too."""

import shutil

from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette


def test_saving_and_reloading(folder, tmp_path):
    preferences = {
        "browser.download.folderList": 2,
        "browser.download.dir": str(tmp_path),
        "browser.download.alwaysOpenPanel": False,
    }
    program = shutil.which("firefox-esr")
    assert program, "install Debian's firefox-esr"
    firefox = Marionette(bin=program, headless=True, prefs=preferences, gecko_log=str(tmp_path))
    firefox.start_session()
    try:
        firefox.navigate((folder / "page.html").as_uri())
        firefox.find_element(By.CSS_SELECTOR, "#new-class input").send_keys("pavé", Keys.ENTER)
        firefox.find_element(By.ID, "timeline").send_keys("1")
        firefox.refresh()
        assert firefox.find_element(By.ID, "progress").text == "2 of 6 labelled"
        firefox.find_element(By.ID, "save").click()
        saved = tmp_path / "labels.csv"
        Wait(firefox, timeout=30).until(lambda _: saved.exists() and saved.read_text().count(",pavé\n") == 2)
    finally:
        firefox.quit(in_app=False)
