"""The ELF and DWARF reader, on every byte of real compilers' output, against llvm-symbolizer."""
import json
import re

import binaries
import harness
from binaries import FIXTURES, KERNEL, line_of


class ReaderTest(binaries.TestCase):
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

    def test_symbols_columns_and_discriminators_agree_with_llvm(self):
        for compiler, *flags in ("gcc", "-xc++"), ("clang-19", "-xc++", "-fdebug-info-for-profiling"):
            with self.subTest(compiler=compiler):
                self.call(compiler, "-O2", "-g", "-shared", "-fPIC", *flags, KERNEL, "-o", "kernel.so")
                addresses = self.bytes_of("kernel.so", ("_Z5outerml", "_Z5entrylPFvvE"))
                answer = self.call("llvm-symbolizer-19", "--output-style=JSON", "--no-demangle", "--obj=kernel.so",
                                   *map(hex, addresses))
                expected = [[[frame["FunctionName"] if frame["FunctionName"].startswith("_Z") else "",
                              frame["Line"] and frame["Column"], frame["Discriminator"]] for frame in place["Symbol"]]
                            for place in json.loads(answer.stdout)]
                self.assertEqual([function["blocks"] for function in self.describe("kernel.so", addresses)], expected)
                self.assertTrue(any(column and discriminator for (_, column, discriminator), *_ in expected))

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

    def test_the_c_library_has_lines_by_build_id_and_its_public_names(self):
        library = self.call("gcc", "-print-file-name=libc.so.6").stdout.strip()
        exports = self.call("nm", "-D", library).stdout
        names = ["malloc", "free", "puts", "qsort"]
        addresses = [int(re.search(rf"^(\w+) . {name}@@", exports, re.M)[1], 16) for name in names]
        functions = self.describe(library, addresses)
        self.assertEqual([function["frames"][-1][0] for function in functions], names)
        self.assertRegex(functions[0]["file"], r"malloc\.c$")

    def test_stubs_are_named_for_what_they_call_with_any_linker(self):
        tracked = ["-fcf-protection", "-Wl,-z,ibtplt"]
        builds = [[], ["-Wl,-z,now"], tracked, ["-no-pie"], ["-fuse-ld=gold"], ["-fuse-ld=lld"], ["-fuse-ld=mold"],
                  ["-fuse-ld=lld", "-fcf-protection", "-Wl,-z,force-ibt"], ["-fuse-ld=lld", "-Wl,-z,retpolineplt"]]
        for flags in builds:
            with self.subTest(flags=flags):
                program = self.link(*flags)
                code = self.call("objdump", "-d", "--disassemble=main", program).stdout
                starts = [int(address, 16) for address in re.findall(r"call +(\w+) ", code)]
                self.assertIn("strtol@plt", self.names(program, starts))
                stub = starts[self.names(program, starts).index("strtol@plt")]
                self.assertEqual(set(self.names(program, range(stub, stub + 16))), {"strtol@plt"})
                for name, (_, start, _, size, _) in self.sections(program).items():
                    for found in self.names(program, range(start, start + size)) if name.startswith(".plt") else []:
                        self.assertRegex(found, r"^\w+@plt$|^\.plt")

    def test_stubs_of_a_static_program_are_named_for_their_resolvers(self):
        for linker in ("bfd", "lld"):
            with self.subTest(linker=linker):
                program = self.link("-static", f"-fuse-ld={linker}")
                sections = self.sections(program)
                _, start, _, size, _ = sections.get(".iplt") or sections[".plt"]
                self.assertLessEqual({"strnlen@plt", "memset@plt", "memcpy@plt"},
                                     set(self.names(program, range(start, start + size, 8))))

    def test_a_symbol_without_a_size_ends_with_its_section(self):
        program = self.link()
        _, start, _, size, _ = self.sections(program)[".init"]
        function, = self.describe(program, [start])
        self.assertEqual((function["frames"][0][0], function["ranges"]), ("_init", [[start, size]]))

    def test_folded_functions_have_all_their_names(self):
        body = "(long n) { for (long i = 0; i < n; i++) sum += i; }\n"
        (self.dir / "same.c").write_text(
            "volatile long sum;\n" + "".join(f"__attribute__((noinline)) void {name}{body}"
                                             for name in ("work", "rest", "_quiet")) +
            "int main(int c, char **v) { work(c); rest(c); _quiet(c); }")
        for linker in ("lld", "gold", "mold"):
            for flags in (["-g"], ["-g0"], ["-g", "-xc++"]):
                with self.subTest(linker=linker, flags=flags):
                    self.call("clang-14", "-O2", *flags, "-ffunction-sections", f"-fuse-ld={linker}", "-Wl,--icf=all",
                              "same.c", "-o", "same")
                    start = next(start for name, (start, _) in self.symbols("same").items() if "work" in name)
                    name, = self.names("same", [start])
                    self.assertCountEqual(name.replace("(long)", "").split(" | "), ["work", "rest", "_quiet"])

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
