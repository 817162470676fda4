"""Where `annotate` finds source text, and what it shows of samples without lines."""
import os
import zlib

import harness
import recordings

TILL = """/* package other; */
package shop;

public class Till {
    static long add(int n) {
        return n + 1; // MARK
    }

    static long twice(int n) { return add(n) + add(n); }

    static class Drawer {
        long add(int n)
        {
            return 0;
        }
    }

    static long add(long n) throws Exception {
        return add((int) n);
    }
}
"""
UNCHECKED = "could not be checked against the run"


class SourceText(recordings.TestCase):
    def save(self, path, text=TILL):
        path = self.dir / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def sampled(self, name="shop.Till.add", file="shop/Till.java", line=6, has_rows=True, stamped=None):
        recording = recordings.Recording()
        recording.sample(10, recording.code(name, file=file, line=line, lines=[{"line": line}] * has_rows))
        if stamped:
            recording.add("source", file=file, path="/gone/src/" + file, size=len(stamped),
                          crc32=zlib.crc32(stamped.encode()))
        self.use(recording)
        return recording

    def annotate(self, folder, name="shop.Till.add"):
        return self.text("annotate", name, "--source-dir", folder)

    def test_any_folder_from_the_project_down_to_the_root_of_its_sources(self):
        self.sampled()
        self.save("project/libs/core/src/main/java/shop/Till.java")
        self.assertNotIn("MARK", self.text("annotate", "shop.Till.add"))
        folder = self.dir
        for part in "project/libs/core/src/main/java/shop".split("/"):
            folder /= part
            text = self.annotate(folder)
            self.assertIn("100.0% 100.0% 6 return n + 1; // MARK", text, folder)
            self.assertIn(UNCHECKED, text)
        [source] = self.json("annotate", "shop.Till.add", "--source-dir", "project")["unchecked_sources"]
        self.assertEqual(source["path"], str(folder.resolve() / "Till.java"))

    def test_other_languages_and_tests(self):
        for number, (path, package) in enumerate([("src/test/java/a/shop/Till.java", "package a.shop;"),
                                                  ("src/main/kotlin/shop/Till.kt", "@file:X\npackage a.`shop`"),
                                                  ("src/main/scala/a/shop/Till.scala", "package a\npackage shop"),
                                                  ("src/main/groovy/a/shop/Till.groovy", "\ufeffpackage a.shop\r")]):
            self.sampled(file="a/shop/" + os.path.basename(path), line=3)
            self.save(f"{number}/{path}", package + "\nMARK\n")
            self.assertIn("MARK", self.annotate(number), path)

    def test_never_that_of_another_package_or_module(self):
        self.sampled()
        self.save("one/Till.java", TILL.replace("package shop", "package shop.old"))
        self.save("one/src/main/java/bank/Till.java", TILL.replace("package shop", "package bank"))
        self.assertIn("nor under --source-dir", self.annotate("one"))
        self.save("two/a/src/main/java/shop/Till.java", TILL.replace("MARK", "WRONG"))
        self.save("two/b/src/main/java/shop/Till.java")
        self.assertIn("is in several modules", self.annotate("two"))
        self.sampled(stamped=TILL)
        self.assertIn("MARK", self.annotate("two"))
        self.assertNotIn(UNCHECKED, self.annotate("two"))
        self.assertIn("has changed", self.annotate("two/a"))
        self.assertNotIn("WRONG", self.annotate("two/a"))

    def test_a_script_needs_more_than_its_base_name(self):
        self.save("app/index.js", "function parse() {} // MARK")
        for file, name, is_shown in [("/srv/app/index.js", "parse", True), ("/srv/app/index.js", "other", False),
                                     ("/srv/app/node_modules/x/index.js", "parse", False)]:
            self.sampled(name, file, 1)
            self.assertEqual("MARK" in self.annotate("app", name), is_shown, (file, name))
        recording = self.sampled("parse", "/srv/one/index.js", 1)
        recording.code("main", file="/srv/two/index.js", line=1)
        self.use(recording)
        self.assertNotIn("MARK", self.annotate("app", "parse"))

    def test_a_recording_cannot_reach_out_of_the_folder(self):
        self.save("private.js", "function parse() {} // MARK")
        self.save("app/other.js")
        self.sampled("parse", "../private.js", 1)
        self.assertNotIn("MARK", self.annotate("app", "parse"))

    def test_a_url(self):
        self.save("app/my café/m.mjs", "function parse() {} // MARK")
        self.sampled("parse", "file:///srv/my%20caf%C3%A9/m.mjs?v=2", 1)
        self.assertIn("MARK", self.annotate("app", "parse"))

    def test_a_page_has_the_text_of_a_module_but_not_its_query(self):
        path = self.save("m.mjs", "function parse() {} // MARK")
        file = f"{path}?key={recordings.SECRET}"
        recording = self.sampled("parse", file, 1)
        recording.add("source", file=file, path=str(path), size=path.stat().st_size,
                      crc32=zlib.crc32(path.read_bytes()))
        self.use(recording)
        self.assert_no_secret()
        self.assertIn(b"MARK", self.sent_on()["html"])

    def test_pipes_and_loops_of_links_are_passed_over(self):
        self.sampled()
        path = self.save("project/src/main/java/shop/Till.java")
        os.mkfifo(path.parent.parent / "Till.java")
        os.mkfifo(self.dir / "project/Till.java")
        (self.dir / "project/src/loop").symlink_to("..")
        self.assertIn("MARK", self.annotate("project"))

    def test_the_output_does_not_replace_a_source(self):
        self.sampled()
        path = self.save("src/main/java/shop/Till.java")
        for command in ["annotate", "shop.Till.add"], ["report", "--format", "html"]:
            self.assertIn("would overwrite", self.refusal(*command, "--source-dir", ".", "-o", path))
        self.assertEqual(path.read_text(), TILL)

    def definition(self, name):
        return [row["line"] for row in self.json("annotate", name, "--source-dir", ".")["definition"]]

    def test_a_function_without_lines_is_found_by_its_name(self):
        self.save("src/main/java/shop/Till.java")
        for name, file, lines in [("shop.Till.add", "shop/Till.class", [5, 6, 7, 18, 19, 20]),
                                  ("shop.Till$Drawer.add", "shop/Till$Drawer.class", [12, 13, 14, 15]),
                                  ("long shop.Till.twice(int)", None, [9]),
                                  ("shop.Till.lambda$main$0", "shop/Till.class", [])]:
            self.sampled(name, file, 0, False)
            self.assertEqual(self.definition(name), lines, name)

    def test_a_function_with_only_the_line_of_its_definition_however_it_was_saved(self):
        source = "def other():\n    pass\ndef hot(n):\n    n += 1\n\n    return n\n"
        self.sampled("hot", "/srv/a.py", 3, False)
        for text in source, "\ufeff" + source.replace("\n", "\r\n"), source.strip():
            self.save("a.py", text)
            self.assertIn("3 def hot(n):\n4 n += 1\n5\n6 return n\n\n100.0% 100.0% [no line]\n",
                          self.annotate(".", "hot"))

    def test_the_lines_add_up(self):
        recording = recordings.Recording()
        recording.source(self.dir / "app.js", recordings.SOURCE.encode())
        work = recording.code("work", file="app.js", line=5, lines=[{"line": 0}, {"offset": 4, "line": 6}])
        recording.sample(30, work)
        recording.sample(70, work + 4)
        self.use(recording)
        self.assertEqual([(row["line"], row["self"]) for row in self.json("annotate", "work")["lines"]],
                         [(6, 70), (0, 30)])
        self.assertIn("8 parse();\n30.0% 30.0% [no line]\n", self.text("annotate", "work"))


harness.main()
