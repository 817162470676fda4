"""The reader's limits, on DWARF made to pass them, under a memory cap."""
import json

import binaries
import harness

DESCRIBE = harness.PROGRAMS / "object_describe"
MEMORY_CAP = 400 << 20
DEPTH_LIMIT, PART_LIMIT, INLINED_LIMIT = 256, 4096, 1 << 20
CODE_SIZE = 4 * PART_LIMIT

# DWARF 4. Abbreviation 1 is the unit, 2 a function with a list of ranges, 3 an inlined call with one range, and
# 4 one with no code.
PROGRAM = """
    .text
    .globl _start
_start: .fill {code_size}, 1, 0x90
    .section .debug_abbrev
    .byte 1, 0x11, 1, 0x11, 0x01, 0x12, 0x06, 0, 0
    .byte 2, 0x2e, 1, 0x03, 0x08, 0x55, 0x17, 0, 0
    .byte 3, 0x1d, 1, 0x03, 0x08, 0x11, 0x01, 0x12, 0x0b, 0, 0
    .byte 4, 0x1d, 0, 0, 0
    .byte 0
    .section .debug_ranges
    .quad {ranges}, 0, 0
    .section .debug_info
    .long 2f - 1f
1:  .short 4
    .long 0
    .byte 8, 1
    .quad _start
    .long {code_size}
    .byte 2
    .asciz "_start"
    .long 0
{calls}
    .byte 0, 0
2:
"""


def call(name, offset, depth=1):
    """An inlined call that covers the one byte at `offset`, nested in itself."""
    return f'.rept {depth}; .byte 3; .asciz "{name}"; .quad _start + {offset}; .byte 1; .endr; .fill {depth}\n'


class LimitsTest(binaries.TestCase):
    def describe(self, offsets, ranges=(0, CODE_SIZE), inlined=""):
        source = PROGRAM.format(code_size=CODE_SIZE, ranges=", ".join(map(str, ranges)), calls=inlined)
        (self.dir / "program.s").write_text(source)
        self.call("gcc", "-nostdlib", "-static", "program.s", "-o", "program")
        start = self.symbols("program")["_start"][0]
        answer = self.call("prlimit", f"--as={MEMORY_CAP}", DESCRIBE, "program",
                           input="".join(f"{start + offset:x}\n" for offset in offsets))
        return [json.loads(line) for line in answer.stdout.splitlines()]

    def names(self, offsets, inlined):
        return [[name for name, _, _ in function["frames"]] for function in self.describe(offsets, inlined=inlined)]

    def test_calls_that_nest_too_deep_count_towards_their_callers(self):
        names = self.names([0, 1], call("deep", 0, depth=20_000) + call("after", 1))
        self.assertEqual(names, [["deep"] * DEPTH_LIMIT + ["_start"], ["after", "_start"]])

    def test_calls_past_the_limit_count_towards_their_callers(self):
        empty_calls = f".fill {INLINED_LIMIT - 1}, 1, 4\n"
        names = self.names([1, 2], empty_calls + call("last", 1) + call("extra", 2))
        self.assertEqual(names, [["last", "_start"], ["_start"]])

    def test_parts_past_the_limit_are_left_unnamed(self):
        ranges = [bound for part in range(PART_LIMIT + 1) for bound in (2 * part, 2 * part + 1)]
        last, extra = self.describe([2 * PART_LIMIT - 2, 2 * PART_LIMIT], ranges)
        self.assertEqual((len(last["ranges"]), last["frames"][0][0]), (PART_LIMIT, "_start"))
        self.assertIsNone(extra)


if __name__ == "__main__":
    harness.main()
