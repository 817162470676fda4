"""The ways to name a map, and the maps that must not be believed."""
import json
import os
import re
import urllib.parse

import harness
from projects import NEWEST, ProjectTest


class FaultsTest(ProjectTest):
    def setUp(self):
        super().setUp()
        self.script = self.esbuild()
        self.map = self.dir / "dist/main.js.map"
        self.code, self.contents = self.script.read_text().split("//# ")[0], json.loads(self.map.read_text())

    def run_with(self, url="main.js.map", code=None):
        self.script.write_text(f"{code or self.code}//# sourceMappingURL={url}\n")
        self.profile(NEWEST, self.script)

    def assert_refused(self, cause):
        self.assertEqual(self.rows_in(self.lib), [])
        self.assertGreater(len(self.rows_in(self.script)), 3)
        [note] = self.map_notes()
        self.assertRegex(note, re.escape(str(self.script)) + r" \(\d+% .* without its source map, because .*" + cause)

    @harness.counts_samples
    def test_urls(self):
        moved = self.map.rename(self.dir / "dist/thé map.json")
        for url in (moved.as_uri(), urllib.parse.quote(str(moved)), "../dist/th%C3%A9%20map.json?v=2",
                    "data:application/json," + urllib.parse.quote(json.dumps(self.contents))):
            with self.subTest(url=url[:40]):
                self.run_with(url)
                self.assert_mapped()

    @harness.counts_samples
    def test_sections_and_a_source_root_in_a_script_that_a_loader_wraps(self):
        inner = {**self.contents, "sourceRoot": self.src.as_uri(),
                 "sources": [os.path.basename(name) for name in self.contents["sources"]]}
        index = {"version": 3, "sections": [{"offset": {"line": 0, "column": 3}, "map": inner}]}
        self.map.write_text("\ufeff)]}'\n" + json.dumps(index))
        self.script.write_text(f"0; {self.code}/*# sourceMappingURL=main.js.map */")
        (self.dir / "loader.js").write_text(f"""
            const filename = {json.dumps(str(self.script))}, text = require("fs").readFileSync(filename, "utf8");
            const wrapped = `(function (unused) {{ ${{text}}\\n}})`;
            require("vm").runInThisContext(wrapped, {{ filename, lineOffset: 5 }})();""")
        self.profile(NEWEST, "loader.js")
        self.assert_mapped()

    @harness.counts_samples
    def test_a_map_that_cannot_be_had(self):
        self.map.unlink()
        os.mkfifo(self.dir / "dist/pipe")
        with open(self.dir / "dist/huge", "w") as huge:
            huge.truncate(129 << 20)
        for url, cause in (("main.js.map", "main.js.map is missing"), ("pipe", "no ordinary file"),
                           ("/dev/zero", "no ordinary file"), ("huge", "larger than 128 MB"),
                           ("https://example.invalid/main.js.map", "never fetched")):
            with self.subTest(url=url):
                self.run_with(url)
                self.assert_refused(cause)

    @harness.counts_samples
    def test_a_damaged_map(self):
        self.map.write_text(self.map.read_text()[:1000])
        self.run_with()
        self.assert_refused(r"main.js.map is damaged: expected JSON at offset \d+")
        self.run_with("data:application/json;base64,e30*")
        self.assert_refused("the map within it is damaged: expected base64")

    @harness.counts_samples
    def test_a_script_that_was_edited(self):
        for code in "\n" + self.code, self.code.replace("31", "31031"):
            self.run_with(code=code)
            self.assert_refused("main.js.map is stale: it does not fit")

    @harness.counts_samples
    def test_an_original_that_was_edited_shows_no_text(self):
        self.lib.write_text("// One more line.\n" + self.lib.read_text())
        for contents in self.contents["sourcesContent"], []:
            self.map.write_text(json.dumps({**self.contents, "sourcesContent": contents}))
            self.run_with()
            self.assert_mapped(f"{self.lib} (as built)")
            self.assertNotIn("let h", self.annotation("checksum"))
            self.assertRegex(self.map_notes()[0], re.escape(f"{self.lib} is not the text that its script was built"))

    @harness.counts_samples
    def test_other_line_endings_are_no_edit(self):
        self.lib.write_text("\ufeff" + self.lib.read_text(), newline="\r\n")
        self.run_with()
        self.assert_mapped()

    @harness.counts_samples
    def test_one_note_for_many_scripts_and_none_for_one_that_only_calls(self):
        for name in "abc":
            (self.dir / f"{name}.js").write_text(f"for (let i = 0; i < 1e8; i++);\n//# sourceMappingURL={name}.map")
        (self.dir / "caller.js").write_text("for (const name of 'abc') require(`./${name}.js`);\n"
                                            "//# sourceMappingURL=data:damaged")
        self.profile(NEWEST, "caller.js")
        [note] = self.map_notes()
        self.assertRegex(note, r"^3 scripts .* which are missing\. The busiest is .*/[abc]\.js")


if __name__ == "__main__":
    harness.main()
