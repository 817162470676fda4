"""Debian's PHP, lli and Chromium are named or get the exact switch, and are not disturbed."""
import re
import shlex
import shutil
from collections import Counter

import harness
from shares import marked_lines
from unharmed import PROGRAMS, UnharmedTest, files_of

LOOPS_C = harness.WORKLOADS / "three_loops.c"
PHP = ["php", "-dopcache.enable_cli=1", "-dopcache.file_update_protection=0", "-dopcache.jit_buffer_size=16M",
       "-dopcache.jit=tracing"]


class PhpTest(UnharmedTest):
    @harness.counts_samples
    def test_run(self):
        for _ in self.each_unharmed_run(*PHP, PROGRAMS / "hot.php"):
            self.assertEqual(self.jit_rows()[0]["name"], "stir")
            self.assert_named()

    def test_its_configuration_reads_the_same(self):
        for words in ["--ini"], ["-m"], ["-v"]:
            self.assertEqual(self.outcome(*self.run_words(), "php", *words), self.outcome("php", *words))

    def test_nothing_lingers(self):
        self.assert_survives_recorder(*PHP, PROGRAMS / "hot.php", "wait")
        self.assert_unharmed_after_run(*PHP, PROGRAMS / "hot.php")

    @harness.counts_samples
    def test_a_map_that_php_ini_asks_for_is_kept(self):
        (self.dir / "php.ini").write_text("opcache.jit_debug=16\n")
        self.record(*PHP, "-c", "php.ini", PROGRAMS / "hot.php")
        kept = [path.suffix for pid in self.pids() for path in files_of(pid)]
        self.remove_files_of_recorded()
        self.assertEqual(kept, [".map"])
        self.assertEqual(self.jit_rows()[0]["name"], "stir")


class OthersTest(UnharmedTest):
    @harness.counts_samples
    def test_lli_has_lines_and_keeps_the_dump_that_it_always_writes(self):
        self.call("clang-19", "-O1", "-g", "-fno-unroll-loops", "-emit-llvm", "-c", LOOPS_C, "-o", "loops.bc")
        self.record("lli-19", "-jit-kind=mcjit", "loops.bc")
        lines = Counter()
        for row in self.report("--by", "line")["rows"]:
            if row["file"] == str(LOOPS_C):
                lines[row["line"]] += row["self"]
        self.assert_shares(lines, marked_lines(LOOPS_C), points=7)
        dump, = self.dir.glob(".debug/jit/*/jit-*.dump")
        self.assertRegex(self.call(harness.JITSCOPE, "events", dump).stdout, r"load .*\bwork\b")

    def test_a_channel_that_has_gone_goes_unremarked(self):
        self.assert_unharmed_after_run("sh", "-c", 'exec "$0" "$1" >/dev/null', harness.BUILD / "minijit",
                                       harness.ROOT / "examples/minijit/fib.mini")

    @harness.counts_samples
    def test_the_switch_in_chromiums_note_names_its_code(self):
        (self.dir / "page.html").write_text(f"<script>{(PROGRAMS / 'hot.js').read_text()}</script>")
        chromium = ["chromium", "--headless", "--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND",
                    f"--user-data-dir={self.dir}/profile", "--dump-dom", (self.dir / "page.html").as_uri()]
        self.record(*chromium, env=self.environment)
        switch = re.search("Chromium names its code if it is given `(.*?)`", self.notes())[1]
        self.record(*chromium, *shlex.split(switch), env=self.environment)
        self.remove_files_of_recorded()
        self.assertEqual(self.jit_rows()[0]["name"], "stir")

    @harness.counts_samples
    def test_advice_for_a_stand_in_under_a_runtimes_name(self):
        for name, advice in (("llvmjit.so", "-c jit_debugging_support=on"), ("ruby3.1", "has no switch"),
                             ("luajit", "LUAJIT_USE_PERFTOOLS")):
            shutil.copy(harness.PROGRAMS / "churn", self.dir / name)
            self.record(f"./{name}", "many", 10, 50, env={"CHURN_OUT": "none"})
            self.assertIn(advice, self.notes())


if __name__ == "__main__":
    harness.main()
