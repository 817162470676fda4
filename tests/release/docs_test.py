"""The samples in the docs work against an installed jitscope.

A page's ```sh blocks run in order, in a folder that starts with samples/. A block fenced with file=NAME is saved
under that name first, and must then be used. ```console blocks are commands that other tests run; see ELSEWHERE.
A ```text block is compared with what was printed if it comes right after a block of commands, or starts with its own
command after "$ ". Any other is not an output.
"""
import re
import shutil

import harness
import shown
from installation import ReleaseTest, environment_for, install_and_move

PAGES = [harness.ROOT / "README.md", *sorted((harness.ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\S*)(?: file=(\S+))?\n(.*?)^```$", re.M | re.S)

# Commands that build or test the project itself.
ELSEWHERE = {
    "make demo": "tests/release/checkout_test.py",
    "make": "tests/release/checkout_test.py",
    "make test": ".ci/run",
    "make lint": ".ci/run",
    "cmake --install build --prefix ~/.local": "tests/release/installation.py",
    "cpack --config build/CPackConfig.cmake": "tests/release/debian_test.py",
}
# The last step of `make demo`, which is the one that prints.
DEMO = "jitscope run -- build/minijit\n"
NEXT_STEP = "-- the next step of the page --"


def setUpModule():
    global ENVIRONMENT
    ENVIRONMENT = environment_for(install_and_move())
    ENVIRONMENT["PATH"] += f":{harness.BUILD}"
    ENVIRONMENT.update(JITSCOPE_SOURCE=harness.ROOT, JITSCOPE_BUILD=harness.BUILD, BROWSER="true")


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def steps_of(page):
    """Each step is a script, and the output that the page shows for it or None."""
    text, steps, previous = page.read_text(), [], None
    for block in BLOCK.finditer(text):
        language, name, body = block.groups()
        follows = previous[1] if previous and not text[previous.end():block.start()].strip() else None
        if name:
            steps.append((f"cat >{name} <<'END_OF_FILE'\n{body}END_OF_FILE\n", None))
        elif language == "sh":
            steps.append((body, None))
        elif language == "console":
            for command in re.findall(r"^\$ ([^#\n]*[^#\s])", body, re.M):
                assert command in ELSEWHERE, f"{page.name}: no test runs {command}"
        elif language != "text":
            raise AssertionError(f"{page.name}: this block is run by nothing:\n{body}")
        elif body.startswith("$ "):
            steps += re.findall(r"^\$ (.*\n)((?:(?!\$ ).*\n)*)", body, re.M)
        elif follows == "sh":
            steps[-1] = (steps[-1][0], body)
        elif follows == "console":
            assert "$ make demo" in previous[3], f"{page.name}: nothing prints this:\n{body}"
            steps.append((DEMO, body))
        previous = block
    return steps


class SamplesTest(ReleaseTest):
    """Has a test for each page."""

    def check(self, steps):
        shutil.copytree(harness.ROOT / "tests/release/samples", self.dir, dirs_exist_ok=True)
        (self.dir / "build").mkdir()
        shutil.copy(harness.BUILD / "minijit", self.dir / "build")
        script = "exec 2>&1\n" + f"echo {NEXT_STEP}\n".join(commands for commands, _ in steps)
        outputs = self.call("bash", "-ec", script, env=ENVIRONMENT).stdout.split(NEXT_STEP)
        for (commands, expected), printed in zip(steps, outputs, strict=True):
            if expected is not None:
                self.assertTrue(shown.agrees(expected, printed),
                                f"\n{commands}printed\n{printed}\nbut the page shows\n{expected}")

    @classmethod
    def add(cls, page):
        steps = steps_of(page)

        def test(self):
            self.check(steps)
        test.__qualname__ = "test_" + re.sub(r"\W", "_", str(page.relative_to(harness.ROOT)))
        is_sampled = any(shown.is_measured(expected or "") for _, expected in steps)
        if steps:
            setattr(cls, test.__qualname__, harness.counts_samples(test) if is_sampled else test)


for each_page in PAGES:
    SamplesTest.add(each_page)


class ComparisonTest(harness.TestCase):
    def test_only_measurements_may_differ(self):
        table = "623 samples in 0.89 s\n50.4%  314  jit  left  fib.mini:4\n"
        self.assertTrue(shown.agrees(table, "a note\n 45.0% 500 jit left fib.mini:4\n901 samples in 1.2 s"))
        for old, new in ("50.4", "30.4"), ("623", "6"), ("left", "right"), (":4", ":5"), ("jit", "inlined"):
            self.assertFalse(shown.agrees(table, table.replace(old, new)), new)
        for printed in "200601\n", "200600\nmore\n", "":
            self.assertFalse(shown.agrees("200600\n", printed))

    def test_the_outputs_are_found(self):
        with_outputs = {page.name for page in PAGES if any(expected for _, expected in steps_of(page))}
        self.assertLessEqual({"README.md", "tutorial.md", "library.md", "llvm.md", "runtime.md"}, with_outputs)


class DocsTest(ReleaseTest):
    def test_links_lead_somewhere(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text())):
                with self.subTest(f"{page.name}: {path}#{anchor}"):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    self.assertTrue(not anchor or anchor in anchors_of(target))

    def test_the_readme_lists_every_page(self):
        readme = PAGES[0].read_text()
        self.assertEqual([page for page in PAGES[1:] if f"({page.relative_to(harness.ROOT)})" not in readme], [])


if __name__ == "__main__":
    harness.main()
