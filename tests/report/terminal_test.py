"""Width, colour, closed pipes, and names that try to be more than text."""
import fcntl
import os
import pty
import struct
import subprocess
import termios
import unicodedata

import harness
import recordings

TEXT_COMMANDS = [("report",), ("report", "--split"), ("report", "--by", "file"), ("report", "--by", "thread"),
                 ("report", "--tree"), ("events",), ("diff", "jitscope.rec", "jitscope.rec"),
                 ("annotate", recordings.SHOWN_NAMES[3])]


def cells(line):
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in line)


class Terminal(recordings.TestCase):
    def on_terminal(self, *words, columns=80, **variables):
        ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        environment = {**os.environ, "TERM": "xterm", "COLUMNS": "", "NO_COLOR": "", **variables}
        with subprocess.Popen([harness.JITSCOPE, *words], cwd=self.dir, stdout=theirs, stderr=theirs,
                              env=environment), open(ours, "rb", buffering=0) as screen:
            os.close(theirs)
            output = b""
            try:
                while chunk := screen.read(4096):
                    output += chunk
            except OSError:  # how a terminal says that the other end has gone
                pass
        return output.decode()

    def test_colour_is_only_for_a_terminal_that_wants_it(self):
        self.assertIn("\x1b[", self.on_terminal("report"))
        self.assertNotIn("\x1b", self.on_terminal("report", NO_COLOR="1"))
        self.assertNotIn("\x1b", self.on_terminal("report", TERM="dumb"))
        self.assertNotIn("\x1b", self.jitscope("report").stdout)

    def test_a_terminal_gets_its_width_and_a_screenful_but_a_pipe_gets_all(self):
        names = [f"outer::inner::very::deep::scope::Class::method{i}(int, long, char const*)" for i in range(50)]
        self.use(recordings.flat(dict.fromkeys(names, 1)))
        screen = self.on_terminal("report", columns=50, NO_COLOR="1")
        self.assertEqual(max(map(cells, screen.splitlines())), 50)
        self.assertIn("Class::method0…", screen)
        self.assertIn("10 more rows", screen)
        self.assertIn(names[-1], self.text("report"))

    def test_a_java_name_keeps_its_method(self):
        self.use(recordings.flat({"com.sun.tools.javac.processing.JavacProcessingEnvironment.<init>": 1}))
        self.assertIn("Environment.<init>", self.on_terminal("report", columns=50, NO_COLOR="1"))

    def test_binary_formats_are_not_shown(self):
        self.assertIn("name a file with -o", self.on_terminal("report", "--format", "pprof"))

    def test_every_command_fits_and_prints_no_control_characters(self):
        self.use(recordings.hostile())
        for words in TEXT_COMMANDS:
            for columns in 7, 41, 200:
                output = self.jitscope(*words, env={"COLUMNS": columns}, errors="strict").stdout
                self.assertLessEqual(max(map(cells, output.splitlines())), columns, output)
                self.assertTrue(output.replace("\n", "").isprintable(), output)

    def test_hostile_names_are_whole_in_json_and_folded_stacks(self):
        self.use(recordings.hostile())
        self.assertEqual([row["name"] for row in self.report()["rows"]], recordings.SHOWN_NAMES[::-1])
        self.assertEqual([event["name"] for event in self.json("events")["events"]], recordings.SHOWN_NAMES)
        self.assertCountEqual(self.stacks(), [([name.replace(";", r"\x3b")], count)
                                              for count, name in enumerate(recordings.SHOWN_NAMES, 1)])

    def test_a_closed_pipe_ends_it_quietly(self):
        reader, writer = os.pipe()
        os.close(reader)
        # Python ignores SIGPIPE, and here passes that on.
        result = subprocess.run([harness.JITSCOPE, "report"], cwd=self.dir, stdout=writer, stderr=subprocess.PIPE,
                                restore_signals=False)
        os.close(writer)
        self.assertEqual(result.stderr, b"")


harness.main()
