"""What a page holds. page_chromium and page_firefox use it in a browser."""
import harness
import pages
import recordings


class Page(pages.TestCase):
    def test_source_is_there_unless_left_out_or_changed(self):
        self.assertIn(b"let secret", self.page("demo", "report"))
        self.assertNotIn(b"secret", self.page("demo", "report", "--no-source"))
        (self.dir / "app.js").write_text("\n" + recordings.SOURCE)
        data = self.page("demo", "report")
        self.assertNotIn(b"secret", data)
        self.assertIn(b"has changed", data)

    def test_machine_code_is_packed_apart_from_what_the_first_drawing_needs(self):
        self.page("demo", "report")
        first, rest = (self.dir / "demo.html").read_bytes().split(b'<script id="listings"')
        self.assertNotIn(b"imul", recordings.page_data(first))
        self.assertIn(b"imul", recordings.page_data(rest))

    def test_the_program_view_leaves_out_the_code_of_the_runtime(self):
        recording = pages.scripted(self.dir)
        builtin = recording.code("Builtins_Hidden", module=pages.NODE, from_binary=1, pid=0, code=b"\x0f\x31")
        recording.add("sample", time=1, duration=1, ids=[builtin // recordings.SLOT], addresses=[0], tid=recordings.PID)
        self.use(recording)
        self.assertIn(b"rdtsc", self.page("machine", "report", "--view", "machine"))
        self.assertNotIn(b"rdtsc", self.page("program", "report"))

    def test_every_page_of_the_browser_tests_has_the_same_program(self):
        """This also writes them under the sanitizers, where no browser runs."""
        self.write_pages()
        programs = {page.read_text().split("<script>")[1] for page in self.dir.glob("*.html")}
        self.assertEqual(len(programs), 1)


harness.main()
