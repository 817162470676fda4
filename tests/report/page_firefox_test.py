"""The page in Firefox."""
import harness
import pages


class Firefox(pages.TestCase):
    def test_pages(self):
        # speedscope draws with WebGL, which Firefox lacks without a screen.
        self.use_pages("firefox-esr", "speedscope")


harness.main()
