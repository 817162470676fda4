"""The page and the speedscope export in Chromium."""
import harness
import pages


class Chromium(pages.TestCase):
    def test_pages(self):
        self.use_pages("chromium")


harness.main()
