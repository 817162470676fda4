"""The check of a runtime's frames in a recording of threads that wait."""


def assert_waits_on_marked_lines(test, source, marks, caller):
    """`marks` gives, for each function, the last word of the line of `source` on which it waits."""
    lines = source.read_text().split("\n")
    stacks, report = test.stacks(), test.report("--by", "line")
    samples_in_unit = report["samples"] / sum(count for _, count in stacks)
    stacks = [(stack, count * samples_in_unit) for stack, count in stacks]
    rows = [row for row in report["rows"] if (row["file"] or "").endswith(source.name)]
    for function, mark in marks.items():
        waits = [(stack, count) for stack, count in stacks if function in stack and stack[-1].startswith("[waiting")]
        total = sum(count for _, count in waits)
        right = sum(count for stack, count in waits if not {"[cut short]", "[unknown]"} & set(stack) and
                    caller in stack[:stack.index(function)])
        test.assertGreater(total, 20, (function, stacks))
        test.assertGreater(right, 0.95 * total, waits)
        on_line = sum(row["total"] for row in rows if lines[row["line"] - 1].endswith(f" {mark}"))
        test.assertGreater(on_line, 0.9 * total, (function, rows))
