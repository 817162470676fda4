"""The sources of real programs are found while they are recorded."""
import zipfile

import harness

TILL = """package shop;
public class Till {
    static long add(int n) {
        long x = 1;
        for (int i = 0; i < n; i++) x = x * 31 + (x >> 7); // MARK
        return x;
    }
    public static void main(String[] words) {
        for (int i = 0; i < 30; i++) if (add(2000000) == 1) return;
    }
}
"""


class RealSources(harness.TestCase):
    def module(self, folder, mark="MARK"):
        path = self.dir / folder / "src/main/java/shop/Till.java"
        path.parent.mkdir(parents=True)
        path.write_text(TILL.replace("MARK", mark))
        return path

    def shown(self, *command, cwd, function="shop.Till.add"):
        (self.dir / cwd).mkdir(exist_ok=True)
        self.record(*command, cwd=self.dir / cwd)
        return self.call(harness.JITSCOPE, "annotate", f"{cwd}/jitscope.rec", function).stdout

    def test_the_class_path_tells_the_module(self):
        self.module("my shop/legacy", "WRONG")
        self.module("other", "WRONG")
        source = self.module("my shop/core")
        (self.dir / "my shop/settings.gradle").touch()
        classes = self.dir / "my shop/core/build/classes/java/main"
        self.call("javac", "-d", classes, source)
        for cwd in "my shop", "other":
            self.assertIn("MARK", self.shown("java", "-cp", f"/missing:{classes}", "shop.Till", cwd=cwd))

        jar = self.dir / "my shop/app/target/all.jar"
        jar.parent.mkdir(parents=True)
        with zipfile.ZipFile(jar, "w") as archive:
            archive.writestr("META-INF/MANIFEST.MF", "Main-Class: shop.Till\n")
            archive.write(classes / "shop/Till.class", "shop/Till.class")
        self.assertIn("so its text is not shown", self.shown("java", "-jar", jar, cwd="other"))
        (self.dir / "my shop/legacy/src/main/java/shop/Till.java").unlink()
        self.assertIn("MARK", self.shown("java", "-jar", jar, cwd="other"))

    def test_a_class_without_debug_information(self):
        self.call("javac", "-g:none", "-d", "shop/target/classes", self.module("shop"))
        text = self.shown("java", "-cp", "target/classes", "shop.Till", cwd="shop")
        self.assertRegex(text, r"(?s)static long add.*MARK.*\[no line\]")
        self.assertNotIn("void main", text)

    @harness.counts_samples
    def test_a_module_under_a_url_and_what_its_lines_spent_on(self):
        (self.dir / "my café").mkdir()
        (self.dir / "my café/m.mjs").write_text("""function hot(value) {
            return JSON.stringify(value).length; // MARK
        }
        for (let k = 0; k < 100; k++) hot(Array(20000).fill(k + 0.5));""")
        text = self.shown("node", "-e", "import('./m.mjs?v=1')", cwd="my café", function="hot")
        self.assertRegex(text, r"MARK +JSON.stringify")


harness.main()
