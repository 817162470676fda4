"""The samples in the docs work against an installed jitscope.

A page's ```sh blocks run in order, in a folder that starts with samples/. A block fenced with file=NAME is saved
under that name first, and must then be used. ```console blocks are commands that other tests run; see ELSEWHERE.
"""
import re
import shutil

import harness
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


def setUpModule():
    global ENVIRONMENT
    ENVIRONMENT = environment_for(install_and_move())
    ENVIRONMENT["PATH"] += f":{harness.BUILD}"
    ENVIRONMENT.update(JITSCOPE_SOURCE=harness.ROOT, JITSCOPE_BUILD=harness.BUILD, BROWSER="true")


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class DocsTest(ReleaseTest):
    def script_of(self, page):
        script = ""
        for language, name, body in BLOCK.findall(page.read_text()):
            if name:
                script += f"cat >{name} <<'END_OF_FILE'\n{body}END_OF_FILE\n"
            elif language == "sh":
                script += body
            elif language == "console":
                for command in re.findall(r"^\$ ([^#\n]*[^#\s])", body, re.M):
                    self.assertIn(command, ELSEWHERE)
            else:
                self.assertEqual(language, "text", f"this block is run by nothing:\n{body}")
        return script

    def test_samples(self):
        for page in PAGES:
            with self.subTest(page.name):
                folder = self.dir / f"{page.parent.name}-{page.stem}"
                shutil.copytree(harness.ROOT / "tests/release/samples", folder)
                self.call("bash", "-ec", self.script_of(page), cwd=folder, env=ENVIRONMENT)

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
