"""What the tests of `jitscope profdata --sample` share."""
from pathlib import Path

import harness

CORPUS = Path(__file__).resolve().parent / "corpus"
PROFDATA = harness.BUILD / "jitscope-profdata"
LLVM = "llvm-profdata-22"


class TestCase(harness.TestCase):
    def ours(self, command, *arguments, **options):
        return self.call(PROFDATA, command, "--sample", *arguments, **options)

    def as_text(self, *arguments):
        return self.ours("merge", "--text", *arguments).stdout

    def refusal(self, *arguments, status=1):
        """The message of a merge that must fail and leave the old output as it was."""
        self.write("kept", "old")
        result = self.ours("merge", "-o", "kept", *arguments, status=status)
        self.assertEqual([path.read_text() for path in self.dir.glob("kept*")], ["old"])
        return result.stderr

    def write(self, name, contents):
        (self.dir / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return name
