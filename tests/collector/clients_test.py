"""Debian's oneDNN and PHP, and a program written for OProfile."""
import harness
from profiles import SOURCES, ProfileTest

PHP = ["php", "-dopcache.enable_cli=1", "-dopcache.file_update_protection=0", "-dopcache.jit_buffer_size=16M",
       "-dopcache.jit=tracing"]
PHP_ROUTES = {"perf": 0x30, "Intel": 0x80, "GDB": 0x100}


class ClientsTest(ProfileTest):
    @harness.counts_samples
    def test_onednn(self):
        self.call("gcc", SOURCES / "sgemm.c", "-ldnnl", "-o", "sgemm")
        compilations = []
        # The first is its default, Intel's API alone; the second adds a perf map and a jitdump.
        for routes in {}, {"DNNL_JIT_PROFILE": 7}:
            self.record("./sgemm", env={"OMP_NUM_THREADS": 1, **routes})
            self.assert_named()
            name, _ = self.generated().most_common(1)[0]
            self.assertIn("gemm", name)
            compilations.append(self.rows()[name]["compilations"])
        self.remove_perf_files()
        self.assertEqual(compilations[0], compilations[1])

    @harness.counts_samples
    def test_php_by_each_route_and_by_all(self):
        (self.dir / "hot.php").write_text("<?php function stir($n) { $x = 1; for ($i = 0; $i < $n; $i++) "
                                          "$x = ($x * 31 + $i) % 1000003; return $x; }\necho stir(40000000);")
        for routes in PHP_ROUTES["Intel"], PHP_ROUTES["GDB"], sum(PHP_ROUTES.values()):
            with self.subTest(routes=routes):
                self.record(*PHP, f"-dopcache.jit_debug={routes}", "hot.php")
                self.remove_perf_files()
                self.assert_named()
                self.assertEqual(self.generated().most_common(1)[0][0], "stir")
                self.assertEqual(self.rows()["stir"]["compilations"], 1)

    @harness.counts_samples
    def test_opagent(self):
        self.record(harness.PROGRAMS / "opagent_client", flags=["-F", 4000])
        names = ["in_place", "from_a_copy", "without_bytes"]
        self.assert_shares(self.generated(), dict.fromkeys([*names, "[unknown]"], 1))
        self.assert_shares(self.line_samples("main.src", "loop.src"), {("loop.src", 5): 1})
        self.assertEqual([self.rows()[name]["compilations"] for name in names], [1, 1, 1])

    def remove_perf_files(self):
        for pid in {row["pid"] for row in self.report("--by", "thread")["rows"]}:
            self.call("rm", "-f", f"/tmp/perf-{pid}.map", f"/tmp/jit-{pid}.dump")


if __name__ == "__main__":
    harness.main()
