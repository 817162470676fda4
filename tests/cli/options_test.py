"""The parser, --help, the man pages and bash's completion agree, and every way to spell an option works."""
import re

import harness
from harness import JITSCOPE

HAS_JIT = (harness.BUILD / "jitscope-jit").exists()
OPTION = re.compile(r"^ +(?:(-\w)(?:, |(?= )))?(--[\w-]+)?(?:[ =](\S+))?(?:  |$)", re.M)
PROFILE = ":ir\nidle\n1\n1\n0\n\nbusy\n2\n1\n18446744073709551000\n"

# compopt works only while a real shell completes, so this one says what it was asked for.
COMPLETE = f"""
. {harness.ROOT}/packaging/completion.bash
compopt() {{ echo "<$2>"; }}
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
_jitscope
echo "${{COMPREPLY[*]}}"
"""


def options_in(text):
    """Each as (letter, long name, value), with an empty string for what it lacks."""
    return [found for found in OPTION.findall(text) if found[0] or found[1]]


class TestCase(harness.TestCase):
    def jitscope(self, *words, **options):
        return self.call(JITSCOPE, *words, **options)

    def complete(self, *words, program=JITSCOPE):
        return self.call("bash", "-c", COMPLETE, "-", program, *words).stdout.split()


class AgreementTest(TestCase):
    def subcommands(self, *command):
        text = self.jitscope(*command, "--help").stdout
        return [] if options_in(text) else re.findall(r"^  ([a-z]+)  ", text, re.M)

    def commands(self, *command):
        """Those that have options, each as its words and the options in its help."""
        words = self.subcommands(*command)
        for word in words:
            if word != "jit" or HAS_JIT:
                yield from self.commands(*command, word)
        if not words:
            yield command, options_in(self.jitscope(*command, "--help").stdout)

    def test_the_help_is_read_rightly_here(self):
        commands = dict(self.commands())
        self.assertLessEqual({("run",), ("events",), ("profdata", "overlap")}, set(commands))
        self.assertIn(("-o", "--output", "FILE"), commands["profdata", "merge"])
        self.assertIn(("", "--sort", "self|total"), commands["diff", ])
        self.assertIn(("-q", "--quiet", ""), commands["import", ])

    def test_the_parser_takes_each_option_as_the_help_spells_it(self):
        for command, options in self.commands():
            for letter, name, value in options:
                for spelling in filter(None, (letter, name)):
                    with self.subTest(command=command, option=spelling):
                        if value:
                            self.assertIn(f"a value must follow {spelling};",
                                          self.jitscope(*command, spelling, status=2).stderr)
                        else:
                            self.assertIn("usage:", self.jitscope(*command, spelling, "--help").stdout)

    def test_choices_are_the_same_everywhere(self):
        for command, options in self.commands():
            for letter, name, value in options:
                with self.subTest(command=command, option=name or letter):
                    choices = [word for word in value.split("|") if re.fullmatch(r"[\w-]*[a-z][\w-]*", word)]
                    paths = {"FILE": ["<default>"], "FOLDER": ["<dirnames>"]}
                    if value:
                        self.assertEqual(self.complete(*command, name or letter, ""), paths.get(value, choices))
                    for choice in choices:
                        self.jitscope(*command, name, choice, "--help")
                    if choices:
                        message = self.jitscope(*command, name, "none", "--help", status=2).stderr
                        self.assertEqual([word for word in re.findall(r"[\w-]+", message) if word in choices], choices)

    def test_completion_offers_the_commands_and_options_of_the_help(self):
        for group in (), ("profdata",):
            self.assertEqual(self.complete(*group, ""), self.subcommands(*group))
        for command, options in self.commands():
            self.assertEqual(self.complete(*command, "-"), [name or letter for letter, name, _ in options])

    def test_the_man_page_says_all_that_the_help_says(self):
        for command, _ in self.commands():
            with self.subTest(command=command):
                (self.dir / "page.1").write_text(self.jitscope("--manual", command[0]).stdout)
                page = self.call("man", "--warnings", "-l", "page.1", env={"MANWIDTH": 1000, "LC_ALL": "C"})
                self.assertEqual(page.stderr, "")
                heading = command[1].upper() if command[1:] else "SYNOPSIS"
                section = re.search(rf"^{heading}\n(.*?)^(?!DESCRIPTION|OPTIONS)\S", page.stdout, re.M | re.S)[1]
                said = re.sub(r"^usage:|(?<=\w):$", "", self.jitscope(*command, "--help").stdout, flags=re.M)
                shown = re.sub(r"^(DESCRIPTION|OPTIONS)$|(?<=\w):$", "", section, flags=re.M)
                self.assertEqual(shown.split(), said.split())


class CompletionTest(TestCase):
    def test_a_value_follows_an_abbreviation_a_letter_or_an_equals_sign(self):
        self.assertEqual(self.complete("report", "--form", "j"), ["json"])
        self.assertEqual(self.complete("report", "--sort", "="), ["self", "total"])
        self.assertEqual(self.complete("report", "a.rec", "--sort", "=", "t"), ["total"])
        self.assertEqual(self.complete("run", "-qo", ""), ["<default>"])
        self.assertEqual(self.complete("merge", "-failure-mode", "a", program=harness.BUILD / "jitscope-profdata"),
                         ["any", "all"])

    def test_operands(self):
        self.assertEqual(self.complete("diff", "old", "--limit", "3", ""), ["<default>"])
        self.assertEqual(self.complete("diff", "old", "new", ""), [])
        self.assertEqual(self.complete("attach", ""), [])
        self.assertIn("bash", self.complete("run", "-F", "99", "bas"))
        self.assertEqual(self.complete("run", "./"), ["<default>"])
        self.assertEqual(self.complete("nothing", ""), [])

    def test_our_options_end_where_the_parser_ends_them(self):
        self.assertEqual(self.complete("report", "a.rec", "--tr"), ["--tree"])
        for words in ("report", "--"), ("run", "node"), ("jit", "p.bc"), ("profdata", "merge", "a", "--"):
            self.assertEqual(self.complete(*words, "--"), ["<default>"])


class SpellingTest(TestCase):
    def setUp(self):
        super().setUp()
        for name in "a", "-b":
            (self.dir / name).write_text(PROFILE)

    def test_llvms_spellings(self):
        for words, has_idle in [("-text a", True), ("a --text -sparse", False), ("-sparse=TRUE a -text=1", False),
                                ("--spa a -tex -sparse=false", True), ("-j2 -j=0x2 -j 2 -o=- -text a -instr", True),
                                ("-text -sample=false -- -b", True)]:
            with self.subTest(words):
                merged = self.jitscope("profdata", "merge", *words.split()).stdout
                self.assertEqual(("busy" in merged, "idle" in merged), (True, has_idle))

    def test_operands_keep_their_order_among_options(self):
        listed = self.jitscope("profdata", "merge", "x", "-dump-input-file-list", "y", "-j", 1, "z", "--", "-b")
        self.assertEqual(listed.stdout.split(), ["1,x", "1,y", "1,z", "1,-b"])

    def test_hidden_options_work_and_are_not_offered(self):
        self.assertIn("[18446744073709551000]", self.jitscope("profdata", "show", "-show-format=json", "a").stdout)
        self.assertEqual(self.complete("profdata", "show", "--show-f"), [])
        self.assertIn("use llvm-profdata", self.jitscope("profdata", "show", "-memory", "a", status=1).stderr)

    def test_gnus_spellings(self):
        self.jitscope("run", "-qF500", "--out=x.rec", "--sampler", "AUTO", "sh", "-c", "exit 3", "--quiet", status=3)
        self.assertIn('"frequency":500', self.jitscope("report", "x.rec", "--form=JSON").stdout)
        for word in "--s", "-tree", "--tree=true":
            self.assertIn("unknown option", self.jitscope("report", "x.rec", word, status=2).stderr)


if __name__ == "__main__":
    harness.main()
