"""The installed tree, after being moved."""
import os
import re
import shlex
from pathlib import Path

import harness
from installation import OUTSIDE, ReleaseTest, environment_for, install_and_move


def setUpModule():
    global PREFIX, ENVIRONMENT
    PREFIX = install_and_move()
    ENVIRONMENT = environment_for(PREFIX)


class InstalledTest(ReleaseTest):
    def flags(self, *words):
        return shlex.split(self.call("pkg-config", "--cflags", "--libs", *words, env=ENVIRONMENT).stdout)

    def check_report(self, program, **options):
        path = Path(self.call(program, **options).stdout)
        self.assertRegex(path.read_text(), r" 1 outside\n")
        path.unlink()

    def test_it_profiles_with_the_checkout_gone(self):
        self.check_main_job(PREFIX / "bin/jitscope", self.without_the_checkout)
        self.call("clang-19", "-O1", "-emit-llvm", "-c", harness.ROOT / "tests/release/samples/prog.c")
        self.assertRegex(self.without_the_checkout(PREFIX / "bin/jitscope", "jit", "prog.bc").stdout, r"^\d+\n$")

    def test_pkg_config(self):
        self.call("cc", OUTSIDE / "report.c", "-o", "shared", *self.flags("jitscope"))
        self.check_report("./shared", env=ENVIRONMENT)
        self.assertEqual(re.findall(r"NEEDED +(\S+)", self.call("objdump", "-p", "shared").stdout),
                         ["libjitscope.so.1", "libc.so.6"])
        self.call("cc", "-static", OUTSIDE / "report.c", "-o", "static", *self.flags("--static", "jitscope"))
        self.check_report("./static")
        self.call("cc", OUTSIDE / "everything.c", *self.flags("jitscope-object", "jitscope-profile", "jitscope-rt"))
        self.call("./a.out", env=ENVIRONMENT)

    def test_libjitscope_needs_only_libc(self):
        needed = re.findall(r"NEEDED +(\S+)", self.call("objdump", "-p", next(PREFIX.rglob("libjitscope.so"))).stdout)
        self.assertEqual([name for name in needed if not name.startswith("ld-linux")], ["libc.so.6"])

    def test_find_package(self):
        self.call("cmake", "-S", OUTSIDE, "-B", ".", f"-DCMAKE_PREFIX_PATH={PREFIX}")
        self.call("cmake", "--build", ".")
        for kind in "", "-static":
            self.check_report(f"./report{kind}")
            self.call(f"./everything{kind}")

    def test_every_header_compiles_alone_as_c_and_as_cxx(self):
        flags = self.call("pkg-config", "--cflags", "jitscope-llvm", env=ENVIRONMENT).stdout.split()
        headers = sorted((PREFIX / "include/jitscope").iterdir())
        self.assertEqual([path.name for path in headers], sorted(os.listdir(harness.ROOT / "include/jitscope")))
        for language, standard in ("c", "c11"), ("c++", "c++11"):
            self.call("cc", "-x", language, f"-std={standard}", "-Wall", "-Wextra", "-pedantic", "-Werror",
                      "-fsyntax-only", *flags, *headers)

    def test_every_command_has_a_man_page(self):
        commands = re.findall(r"^  ([a-z]+) ", self.call(PREFIX / "bin/jitscope", "--help").stdout, re.M)
        self.assertIn("run", commands)
        for page in ["jitscope", *(f"jitscope-{command}" for command in commands)]:
            result = self.call("man", "--warnings", "-M", PREFIX / "share/man", page, env={"MANWIDTH": 120})
            self.assertRegex(result.stdout, rf"SYNOPSIS\s+{page.replace('-', '.')}")
            self.assertEqual(result.stderr, "")
            self.assertNotIn(str(harness.BUILD), result.stdout)
        self.assertIn("--weighted-input", self.call("man", "-M", PREFIX / "share/man", "jitscope-profdata").stdout)

    def complete(self, line):
        script = (f". {PREFIX}/share/bash-completion/completions/jitscope; COMP_WORDS=(\"$@\"); "
                  "COMP_CWORD=$(($# - 1)); _jitscope; echo \"${COMPREPLY[*]}\"")
        return self.call("bash", "-c", script, "-", *line.split(" "), env=ENVIRONMENT).stdout.split()

    def test_completion(self):
        self.assertEqual(self.complete("jitscope r"), ["run", "report"])
        self.assertEqual(self.complete("jitscope run --freq"), ["--frequency"])
        self.assertEqual(self.complete("jitscope report --format fo"), ["folded"])
        self.assertEqual(self.complete("jitscope report --by f"), ["function", "file"])
        self.assertEqual(self.complete("jitscope profdata m"), ["merge"])
        self.assertEqual(self.complete("jitscope-profdata merge --spa"), ["--sparse"])
        self.assertIn("jitscope-profdata", self.complete("jitscope run -- jitscope-p"))
        self.assertEqual(self.complete("jitscope run -- node --fr"), [])


if __name__ == "__main__":
    harness.main()
