"""Debug data gives the same answers in every form in which compilers and distributions ship it."""
import os
import random
import shutil
import unittest.mock

import binaries
import harness
from binaries import FIXTURES, KERNEL


class DebugFormsTest(binaries.TestCase):
    def split_off_debug_file(self, program):
        (self.dir / ".debug").mkdir(exist_ok=True)
        debug_file = self.dir / ".debug/program.debug"
        self.call("objcopy", "--only-keep-debug", program, debug_file)
        self.call("objcopy", "--strip-all", f"--add-gnu-debuglink={debug_file}", program)
        return debug_file

    def test_a_linked_debug_file_is_used_only_if_it_is_of_this_build(self):
        for identity in ("sha1", "none"):
            with self.subTest(build_id=identity):
                program = self.link(f"-Wl,--build-id={identity}")
                addresses = self.bytes_of(program)
                expected = self.frames(program, addresses)
                debug_file = self.split_off_debug_file(program)
                self.assertEqual(self.frames(program, addresses), expected)
                shutil.copy(self.link("-O1", f"-Wl,--build-id={identity}", output="other"), debug_file)
                self.assertEqual(set(self.names(program, addresses)), {""})

    def test_a_debug_file_that_is_a_pipe_is_passed_over(self):
        program = self.link()
        addresses = self.bytes_of(program)
        debug_file = self.split_off_debug_file(program)
        debug_file.unlink()
        os.mkfifo(debug_file)
        self.assertEqual(set(self.names(program, addresses)), {""})

    def test_debug_info_that_dwz_moved_to_a_shared_file(self):
        for flags, link in (([], ".gnu_debugaltlink"), (["--dwarf-5"], ".debug_sup")):
            with self.subTest(link=link):
                program = self.link()
                addresses = self.bytes_of(program)
                expected = self.frames(program, addresses)
                shutil.copy(program, self.dir / "twin")
                self.call("dwz", *flags, "-m", "shared.debug", "program", "twin")
                self.assertIn(link, self.sections(program))
                self.assertEqual(self.frames(program, addresses), expected)
                self.compress("shared.debug")
                self.assertEqual(self.frames(program, addresses), expected)
                (self.dir / "shared.debug").unlink()
                self.assertEqual(self.names(program, addresses), [frames[-1][0] for frames in expected])

    def compress(self, *paths, method="zstd"):
        for path in paths:
            self.call("llvm-objcopy-19", f"--compress-debug-sections={method}", path)

    def test_zstd_sections(self):
        program = self.link()
        addresses = self.bytes_of(program)
        expected = self.frames(program, addresses)
        self.compress(program)
        self.assertIn("C", self.sections(program)[".debug_info"][4])
        self.assertEqual(self.frames(program, addresses), expected)
        self.split_off_debug_file(program)
        self.assertEqual(self.frames(program, addresses), expected)

    def peak_megabytes(self, program, address, folder):
        self.call("/usr/bin/time", "-f", "%M", "-o", "peak", binaries.DESCRIBE, program, input=f"{address:x}\n",
                  env={"TMPDIR": folder})
        return int((self.dir / "peak").read_text()) / 1024

    def test_large_dwarf_gives_the_same_answers_and_stays_out_of_memory(self):
        (self.dir / "padding.s").write_text('.section .debug_abbrev\n.zero 64 << 20\n.section .note.GNU-stack\n')
        (self.dir / "scratch").mkdir()
        for version, method in (5, "zlib"), (4, "zstd"):
            with self.subTest(version=version, method=method):
                program = self.link(f"-gdwarf-{version}")
                addresses = self.bytes_of(program) + self.bytes_of(program, ["main"])
                expected = self.describe(program, addresses)
                small = self.peak_megabytes(program, addresses[0], "scratch")
                self.compress(self.link(f"-gdwarf-{version}", "padding.s"), method=method)
                self.assertEqual(self.describe(program, addresses), expected)
                self.assertLess(self.peak_megabytes(program, addresses[0], "scratch"), small + 32)
                self.assertEqual(os.listdir(self.dir / "scratch"), [])

    def test_large_dwarf_is_unpacked_in_memory_if_no_file_can_be_made(self):
        (self.dir / "padding.s").write_text('.section .debug_abbrev\n.zero 40 << 20\n.section .note.GNU-stack\n')
        program = self.link("padding.s")
        addresses = self.bytes_of(program)
        expected = self.frames(program, addresses)
        self.compress(program, method="zlib")
        with unittest.mock.patch.dict(os.environ, TMPDIR=str(self.dir / "missing")):
            self.assertEqual(self.frames(program, addresses), expected)

    def test_zstd_sections_of_a_jits_object(self):
        kernel = self.compile_kernel()
        addresses = range(0x10000, 0x10000 + self.sections(kernel)[".text"][3])
        expected = self.frames(kernel, addresses, ".text=0x10000")
        self.compress(kernel)
        self.assertEqual(self.frames(kernel, addresses, ".text=0x10000"), expected)

    def test_mini_debug_info_adds_to_the_dynamic_symbols(self):
        program = self.link("-g0", "-Wl,--export-dynamic-symbol=entry")
        symbols = self.symbols(program)
        self.call("objcopy", "--only-keep-debug", program, "mini")
        self.call("objcopy", "--strip-all", "--keep-symbol=outer", "mini")
        self.call("xz", "mini")
        self.call("objcopy", "--strip-all", "--add-section=.gnu_debugdata=mini.xz", program)
        self.assertEqual(self.names(program, [symbols[name][0] for name in ("outer", "entry", "plain")]),
                         ["outer", "entry", ""])

    def test_a_binary_without_section_headers_keeps_its_exports_and_stubs(self):
        for style in ("gnu", "sysv"):
            with self.subTest(hash_style=style):
                program = self.link("-g0", "-rdynamic", f"-Wl,--hash-style={style}")
                _, start, _, size, _ = self.sections(program)[".plt"]
                addresses = [*self.bytes_of(program, ("outer", "entry", "main")), *range(start + 16, start + size)]
                expected = self.names(program, addresses)
                self.call("llvm-objcopy-19", "--strip-sections", program)
                self.assertEqual(self.sections(program), {})
                self.assertEqual(self.names(program, addresses), expected)

    def link_split(self, compiler, *flags):
        """The addresses of the kernel, and their frames in the same build when it is not split."""
        for old in self.dir.glob("*.dw[op]"):
            old.unlink()
        whole = self.link(*(flag for flag in flags if "split" not in flag), "-ffunction-sections", compiler=compiler,
                          output="whole")
        # The kernel goes second, so that its parts of shared sections do not start at 0.
        self.call(compiler, "-O2", "-g", "-gsplit-dwarf", *flags, "-ffunction-sections", "-c", KERNEL,
                  FIXTURES / "main.c")
        self.call("gcc", "main.o", "kernel.o", "-o", "program")
        return self.bytes_of("program"), self.frames(whole, self.bytes_of(whole))

    def test_split_dwarf_in_files_and_in_packages(self):
        builds = [("gcc", "dwp", "-gdwarf-4"), ("gcc", None, "-gdwarf-5", "-fdebug-types-section"),
                  ("gcc", None, "-gdwarf-5", "-gdwarf64"), ("clang-19", "llvm-dwp-19", "-gdwarf-5"),
                  ("clang-19", "llvm-dwp-19", "-gdwarf-5", "-gz=zstd"),
                  ("clang-19", "llvm-dwp-19", "-gdwarf-4", "-fsplit-dwarf-inlining"),
                  ("clang-14", "llvm-dwp-19", "-gdwarf-5", "-gsplit-dwarf=single")]
        for compiler, packer, *flags in builds:
            with self.subTest(compiler=compiler, flags=flags):
                addresses, expected = self.link_split(compiler, *flags)
                self.assertEqual(max(map(len, expected)), 3)
                self.assertEqual(self.frames("program", addresses), expected)
                if not packer:
                    continue
                parts = [self.dir / f"{name}.{'o' if 'single' in flags[-1] else 'dwo'}" for name in ("main", "kernel")]
                self.call(packer, *parts, "-o", "program.dwp")
                for part in parts:
                    part.unlink()
                self.assertEqual(self.frames("program", addresses), expected)
                self.compress("program.dwp")
                self.assertEqual(self.frames("program", addresses), expected)

    def test_split_dwarf_that_moved_with_its_binary(self):
        addresses, expected = self.link_split("clang-19")
        (self.dir / "moved").mkdir()
        for name in ("program", "kernel.dwo"):
            (self.dir / name).rename(self.dir / "moved" / name)
        self.assertEqual(self.frames("moved/program", addresses), expected)

    def test_split_dwarf_of_another_build_is_not_used(self):
        for version in ("-gdwarf-4", "-gdwarf-5"):
            with self.subTest(version=version):
                addresses, expected = self.link_split("clang-19", version)
                self.call("clang-19", "-O1", version, "-gsplit-dwarf", "-c", KERNEL)
                self.assertEqual(self.frames("program", addresses),
                                 [[[frames[-1][0], *frames[0][1:]]] for frames in expected])

    def test_damaged_packages_and_compressed_sections_lose_no_function(self):
        addresses, expected = self.link_split("clang-19")
        self.call("llvm-dwp-19", "main.dwo", "kernel.dwo", "-o", "program.dwp")
        (self.dir / "kernel.dwo").unlink()
        self.compress("program")
        damage = random.Random(1)
        for name, section in (("program.dwp", ".debug_cu_index"), ("program.dwp", ".debug_str_offsets.dwo"),
                              ("program", ".debug_addr")):
            path, (_, _, start, size, _) = self.dir / name, self.sections(name)[section]
            whole = path.read_bytes()
            for _ in range(20):
                damaged = bytearray(whole)
                damaged[start + damage.randrange(size)] = damage.choice((0, 1, 0x7f, 0xff))
                path.write_bytes(damaged)
                self.assertNotIn(None, self.frames("program", addresses[::16]))
            path.write_bytes(whole)
        self.assertEqual(self.frames("program", addresses), expected)


if __name__ == "__main__":
    harness.main()
