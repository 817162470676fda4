"""The ELF and DWARF reader, on every byte of real compilers' output, against llvm-symbolizer."""
import json
import os
import re
import shutil

import binaries
import harness
from binaries import FIXTURES, KERNEL, line_of

DESCRIBE = harness.PROGRAMS / "object_describe"
KERNEL_FUNCTIONS = ("outer", "plain", "split", "rarely", "entry")


class ReaderTest(binaries.TestCase):
    def describe(self, path, addresses, *sections):
        answer = self.call(DESCRIBE, path, *sections,
                           input="".join(f"{address:x}\n" for address in addresses))
        return [json.loads(line) for line in answer.stdout.splitlines()]

    def frames(self, path, addresses, *sections):
        return [function and function["frames"] for function in self.describe(path, addresses, *sections)]

    def names(self, path, addresses):
        return [frames and frames[-1][0] for frames in self.frames(path, addresses)]

    def expected_frames(self, path, addresses):
        answer = self.call("llvm-symbolizer-19", "--output-style=JSON", "--obj", path, *map(hex, addresses))
        return [[[
            frame["FunctionName"].split(".")[0], frame["FileName"] if frame["Line"] else "", frame["Line"]]
                 for frame in place["Symbol"]] for place in json.loads(answer.stdout)]

    def bytes_of(self, path, functions=KERNEL_FUNCTIONS):
        return [
            address for name, (start, size) in sorted(self.symbols(path).items())
            if name.split(".")[0] in functions for address in range(start, start + size)]

    def link(self, *flags, compiler="gcc", output="program"):
        self.call(compiler, "-O2", "-g", *flags, KERNEL, FIXTURES / "main.c", "-o", output)
        return self.dir / output

    def test_linked_programs_agree_with_llvm(self):
        builds = [("gcc", "-gdwarf-4"), ("gcc", "-gdwarf-5", "-gz"), ("gcc", "-gsplit-dwarf"),
                  ("gcc", "-no-pie"), ("clang-14", "-gdwarf-4"),
                  ("clang-19", "-gdwarf-5", "-fuse-ld=lld", "-ffunction-sections")]
        for compiler, *flags in builds:
            with self.subTest(compiler=compiler, flags=flags):
                program = self.link(*flags, compiler=compiler)
                addresses = self.bytes_of(program)
                frames = self.frames(program, addresses)
                self.assertEqual(frames, self.expected_frames(program, addresses))
                self.assertIn(["scramble", "middle", "outer"],
                              [[name for name, _, _ in stack] for stack in frames])

    def test_relocatable_objects_agree_with_the_same_code_linked(self):
        builds = [
            ("gcc", "-gdwarf-4"), ("gcc", "-gdwarf-5", "-gz", "-ffunction-sections"),
            ("clang-14", "-gdwarf-4", "-ffunction-sections"), ("clang-19", "-gdwarf-5", "-mcmodel=large"),
            ("clang-19", "-gdwarf-5", "-fbasic-block-sections=all", "-funique-basic-block-section-names")]
        for compiler, *flags in builds:
            with self.subTest(compiler=compiler, flags=flags):
                kernel = self.compile_kernel(compiler, *flags)
                self.call("gcc", kernel, FIXTURES / "main.c", "-o", "program")
                # In reverse order, and far apart.
                bases = {
                    name: 0x7f00_0000_0000 - index * 0x1_0000_0000
                    for name, (index, _, _, _, kind) in self.sections(kernel).items() if "X" in kind}
                table = re.findall(r"^(\w{16}) .{7} (\S+)\t(\w{16}) (\S+)$",
                                   self.call("objdump", "-t", kernel).stdout, re.M)
                linked = self.symbols("program")
                pairs = [(bases[section] + int(value, 16) + step, linked[name][0] + step)
                         for value, section, size, name in table if section in bases
                         for step in range(int(size, 16))]
                self.assertGreater(len(pairs), 200)
                places = [f"{name}={base}" for name, base in bases.items()]
                self.assertEqual(self.frames(kernel, [loaded for loaded, _ in pairs], *places),
                                 self.expected_frames("program", [address for _, address in pairs]))

    def test_a_linked_image_moves_as_a_whole(self):
        program, distance = self.link(), 0x7000_0000_0000
        addresses = self.bytes_of(program)
        place = f".text={self.sections(program)['.text'][1] + distance}"
        self.assertEqual(self.frames(program, [address + distance for address in addresses], place),
                         self.frames(program, addresses))

    def test_hot_and_cold_parts_are_one_function_with_its_entry_first(self):
        program = self.link()
        symbols = self.symbols(program)
        function, = self.describe(program, [symbols["split.cold"][0]])
        self.assertEqual(function["ranges"], [list(symbols["split"]), list(symbols["split.cold"])])
        self.assertEqual((function["file"], function["line"]), (str(KERNEL), line_of(KERNEL, "long split(")))

    def test_clones_have_their_functions_name_without_debug_info(self):
        program = self.link("-g0")
        self.assertEqual(self.frames(program, [self.symbols(program)["split.cold"][0]]), [[["split", "", 0]]])

    def test_a_definition_in_the_units_own_file_is_found_in_dwarf_5(self):
        program = self.link("-gdwarf-5", compiler="clang-19")
        function, = self.describe(program, [self.symbols(program)["outer"][0]])
        self.assertEqual((function["file"], function["line"]), (str(KERNEL), line_of(KERNEL, "long outer(")))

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
        program = self.link()
        addresses = self.bytes_of(program)
        expected = self.frames(program, addresses)
        shutil.copy(program, self.dir / "twin")
        self.call("dwz", "-m", "shared.debug", "program", "twin")
        self.assertIn(".gnu_debugaltlink", self.sections(program))
        self.assertEqual(self.frames(program, addresses), expected)
        (self.dir / "shared.debug").unlink()
        self.assertEqual(self.names(program, addresses), [frames[-1][0] for frames in expected])

    def test_the_c_library_has_lines_by_build_id_and_its_public_names(self):
        library = self.call("gcc", "-print-file-name=libc.so.6").stdout.strip()
        exports = self.call("nm", "-D", library).stdout
        names = ["malloc", "free", "puts", "qsort"]
        addresses = [int(re.search(rf"^(\w+) . {name}@@", exports, re.M)[1], 16) for name in names]
        functions = self.describe(library, addresses)
        self.assertEqual([function["frames"][-1][0] for function in functions], names)
        self.assertRegex(functions[0]["file"], r"malloc\.c$")

    def test_stubs_are_named_for_what_they_call(self):
        for flags in ([], ["-fcf-protection", "-Wl,-z,ibtplt,-z,now"]):
            with self.subTest(flags=flags):
                program = self.link(*flags)
                stubs = re.findall(r"^(\w+) <(\w+@plt)>:", self.call("objdump", "-d", program).stdout, re.M)
                self.assertIn("puts@plt", [name for _, name in stubs])
                self.assertEqual(self.names(program, [int(address, 16) + 1 for address, _ in stubs]),
                                 [name for _, name in stubs])

    def test_aliases_labels_and_code_with_no_symbol(self):
        self.call("gcc", FIXTURES / "bare.s", "-o", "program")
        symbols = self.symbols("program")
        start = symbols["no_size"][0]
        self.assertEqual(self.names("program", [symbols["a_label"][0], start + 1]), ["public", "no_size"])
        stripped, = self.describe("program", [start + 3])
        self.assertEqual((stripped["frames"], stripped["ranges"]), ([["", "", 0]], [[start + 2, 3]]))

    def spellings(self, path, addresses, *sections):
        """The names of the compiled functions, and those of the inlined calls."""
        stacks = [frames for frames in self.frames(path, addresses, *sections) if frames]
        return {stack[-1][0] for stack in stacks}, {name for stack in stacks for name, _, _ in stack[:-1]}

    def test_cpp_is_spelled_the_same_inlined_and_out_of_line(self):
        for compiler, hidden in (("g++", "hidden"), ("clang++-19", "hidden(int)")):
            with self.subTest(compiler=compiler):
                self.call(compiler, "-O2", "-g", FIXTURES / "shapes.cpp", "-o", "program")
                _, start, _, size, _ = self.sections("program")[".text"]
                compiled, inlined = self.spellings("program", range(start, start + size))
                self.assertEqual(
                    inlined, {
                        "geometry::Shape::area(int) const", "geometry::twice<int>(int)",
                        f"geometry::(anonymous namespace)::{hidden}"})
                self.assertLessEqual(inlined, compiled)

    def test_rust_is_spelled_the_same_inlined_and_out_of_line(self):
        self.call("rustc", "-O", "-g", "--crate-type=lib", "--emit=obj", FIXTURES / "shapes.rs")
        code = {
            name: (0x10000 * index, size)
            for name, (index, _, _, size, kind) in self.sections("shapes.o").items() if "X" in kind}
        addresses = [start + step for start, size in code.values() for step in range(size)]
        compiled, inlined = self.spellings("shapes.o", addresses,
                                           *(f"{name}={start}" for name, (start, _) in code.items()))
        area, = compiled & inlined
        self.assertRegex(area, r"^<?shapes::geometry::Shape>?::area$")


if __name__ == "__main__":
    harness.main()
