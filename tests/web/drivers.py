"""Two browsers behind the few steps that the main round needs. Each step waits for its XPath."""

PATIENCE = 60  # seconds


class Chromium:
    def __init__(self, page):
        self._page = page

    def open(self, address):
        self._page.goto(address)

    def wait_for(self, path):
        found = self._page.locator(f"xpath={path}").first
        found.wait_for(timeout=PATIENCE * 1000)
        return found

    def click(self, path):
        self.wait_for(path).click()

    def fill(self, path, text):
        self.wait_for(path).fill(text)

    def choose(self, path, option):
        self.wait_for(path).select_option(option)

    def upload(self, file):
        self._page.set_input_files("[type=file]", file)


class Firefox:
    """Through Marionette, since Playwright drives only a Firefox of its own."""

    def __init__(self, marionette):
        self._marionette = marionette

    def open(self, address):
        self._marionette.navigate(address)

    def wait_for(self, path):
        from marionette_driver import Wait, errors

        def shown(marionette):
            return next(
                (each for each in marionette.find_elements("xpath", path) if each.is_displayed()), None
            )

        return Wait(self._marionette, PATIENCE, ignored_exceptions=errors.StaleElementException).until(
            shown, message=path
        )

    def click(self, path):
        self.wait_for(path).click()

    def fill(self, path, text):
        field = self.wait_for(path)
        field.clear()
        field.send_keys(text)

    def choose(self, path, option):
        self.wait_for(path).find_element("xpath", f"option[.='{option}']").click()

    def upload(self, file):
        self._marionette.find_element("css selector", "[type=file]").send_keys(str(file))
