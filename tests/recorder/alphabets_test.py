"""Names outside ASCII come out as the source spells them."""
import harness

NAME = "größe计𠮷"
LOOP = "for (int i = 0; i < n; i++) sum = sum * 31 + i / 7;"


class AlphabetsTest(harness.TestCase):
    def hottest(self, source, text, build, *command):
        (self.dir / source).write_text(text, encoding="utf-8")
        utf8 = {"LC_ALL": "C.UTF-8"}
        if build:
            self.call(*build, source, env=utf8)
        self.record(*command, env=utf8)
        return next((row for row in self.report()["rows"] if "gr" in row["name"][:20] and row["self"] > 20), None)

    @harness.counts_samples
    def test_rust(self):
        text = f"""#[inline(never)] fn {NAME}(n: u64) {{ let mut sum = 0u64; let place: *mut u64 = &mut sum;
                   for i in 0..n {{ unsafe {{ place.write_volatile(i / 7) }} }} }}
                   fn main() {{ {NAME}(300_000_000) }}"""
        row = self.hottest("app.rs", text, ("rustc", "-O"), "./app")
        self.assertEqual(row and row["name"], f"app::{NAME}")

    @harness.counts_samples
    def test_java(self):
        text = f"""class App {{ static int sum; static void {NAME}(int n) {{ {LOOP} }}
                   public static void main(String[] a) {{ for (int i = 0; i < 50; i++) {NAME}(3000000); }} }}"""
        row = self.hottest("App.java", text, ("javac", "-encoding", "UTF-8"), "java", "App")
        self.assertEqual(row and row["name"], f"App.{NAME}")

    @harness.counts_samples
    def test_a_module_of_node(self):
        text = f"function {NAME}(n) {{ let sum = 0; for (let i = 0; i < n; i++) sum = sum * 31 + i | 0; return sum }}" \
               f"for (let i = 0; i < 50; i++) {NAME}(3e6)"
        row = self.hottest("é 计.mjs", text, None, "node", "é 计.mjs")
        self.assertEqual(row and (row["name"], row["file"]), (NAME, str(self.dir / "é 计.mjs")))

    def test_a_threads_name_that_the_kernel_cut_loses_only_whole_characters(self):
        (self.dir / "main.c").write_text(f"volatile int sum, n = 50000000; int main(void) {{ {LOOP} }}")
        self.call("gcc", "main.c", "-o", "a计算计算计算")
        self.record("./a计算计算计算")
        self.assertEqual(self.report("--by", "thread")["rows"][0]["name"], "a计算计算")


if __name__ == "__main__":
    harness.main()
