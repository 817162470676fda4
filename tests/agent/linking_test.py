"""The library as other projects build and link it."""
import errno
import re

import cases
import harness
from cases import CASES, HOST, events_of

LIBRARY = harness.BUILD / "libjitscope.so.1"


class LinkingTest(cases.TestCase):
    def test_it_needs_only_libc(self):
        needed = re.findall(r"NEEDED.*\[(.*)\]", self.call("readelf", "-d", LIBRARY).stdout)
        self.assertEqual([name for name in needed if not name.startswith("ld-linux")], ["libc.so.6"])

    def test_the_header_stands_alone_in_c_and_cpp(self):
        for compiler, language, standard in (("cc", "c", "c11"), ("c++", "c++", "c++11")):
            self.call(compiler, "-x", language, f"-std={standard}", "-Wall", "-Wextra", "-pedantic", "-Werror",
                      "-fsyntax-only", "-I", harness.ROOT / "include", harness.ROOT / "include/jitscope/jitscope.h")

    def test_an_idle_agent_makes_no_system_call(self):
        self.call("strace", "-o", "calls", HOST, "open", "sinks", "many=10000", "unload", "sinks")
        between = re.search(r"write\(1, .*sinks.*\n((?s:.*))write\(1, .*sinks", (self.dir / "calls").read_text())
        self.assertEqual(between[1], "")

    def test_gdb_sees_code_through_a_stripped_library(self):
        self.call("strip", "-o", LIBRARY.name, LIBRARY)
        output = self.gdb(["break other.toy:31", "run", "info sharedlibrary libjitscope"], CASES,
                          env={"LD_LIBRARY_PATH": self.dir})
        self.assertIn(f"{self.dir}/{LIBRARY.name}", output)
        self.assertRegex(output, r"Breakpoint 1, .*several_files \(\) at other.toy:31")

    def test_gdb_sees_our_code_beside_llvms(self):
        (self.dir / "both.c").write_text("""
            #include <jitscope/jitscope.h>
            void llvms(void) {}
            int main(void) {
                static char code[16];
                struct jitscope_agent *agent;
                jitscope_agent_open(0, &agent);
                jitscope_code_load(agent, &(struct jitscope_code){sizeof(struct jitscope_code), "ours", code, 16});
                llvms();
            }""")
        self.call("clang-14", "-g", "-c", "-emit-llvm", "-I", harness.ROOT / "include", "both.c")
        output = self.gdb([f"set environment LD_PRELOAD {LIBRARY}", "break llvms", "run", "info address ours"],
                          "lli-14", "-jit-kind=mcjit", "both.bc")
        self.assertIn("Breakpoint 1, llvms () at both.c", output)
        self.assertIn('Symbol "ours" is at', output)

    def test_a_project_with_sinks_left_out_links_statically_and_gets_a_clear_answer(self):
        (self.dir / "CMakeLists.txt").write_text(f"""
            cmake_minimum_required(VERSION 3.20)
            project(outside C)
            add_subdirectory({harness.ROOT} jitscope EXCLUDE_FROM_ALL)
            add_executable(host {harness.ROOT}/tests/agent/host.c)
            target_compile_definitions(host PRIVATE _GNU_SOURCE)
            target_link_libraries(host jitscope-static)""")
        left_out = ("RUN", "ATTACH", "PERFMAP", "JITDUMP", "VTUNE", "OPROFILE")
        self.call("cmake", "-B", "out", *(f"-DJITSCOPE_SINK_{sink}=OFF" for sink in left_out))
        self.call("cmake", "--build", "out", timeout=280)
        result = self.call("out/host", "open", "enable=8")
        self.assertEqual(events_of(result)[1], {"result": -errno.ENOTSUP})
        self.assertEqual(result.stderr, "log: the jitdump sink is off: this libjitscope was built without it\n")
        self.assertEqual(self.stops(["static_one"], "out/host", "open", "load=static_one", "spin")[0][0][0],
                         "static_one")


if __name__ == "__main__":
    harness.main()
