"""Only a failed count of samples gets a second try."""
import contextlib
import io
import unittest
from unittest import mock

import harness

OVERFLOW = "#include <stdlib.h>\nint main(void) { return ((volatile char *)malloc(1))[1]; }"


class SecondTryTest(harness.TestCase):
    def outcome(self, *tries):
        """Runs a test that counts samples and does one of `tries` each time. Returns (passed, tries made, log)."""
        made = []

        class Sampled(harness.TestCase):
            @harness.counts_samples
            def runTest(self):
                made.append(self.dir)
                with self.subTest():
                    tries[len(made) - 1](self)

        result, log = unittest.TestResult(), io.StringIO()
        with contextlib.redirect_stderr(log), mock.patch.object(harness, "SANITIZE", "address"):
            Sampled().run(result)
        return result.wasSuccessful(), len(set(made)), "Second try" in log.getvalue()

    @staticmethod
    def miscount(test):
        test.assertGreater(3, 20)

    @staticmethod
    def succeed(test):
        test.call("true")

    def test_a_wrong_count_gets_one_more_try_in_a_new_folder(self):
        self.assertEqual(self.outcome(self.succeed), (True, 1, False))
        self.assertEqual(self.outcome(self.miscount, self.succeed), (True, 2, True))
        self.assertEqual(self.outcome(self.miscount, self.miscount, self.succeed), (False, 2, True))

    def test_a_crash_gets_none(self):
        self.assertEqual(self.outcome(lambda test: test.call("sh", "-c", "kill -SEGV $$"), self.succeed),
                         (False, 1, False))

    def test_a_sanitizers_report_fails_the_test_though_its_status_is_lost(self):
        program = self.dir / "overflow"
        self.call("clang-19", "-fsanitize=address", "-xc", "-", "-o", program, input=OVERFLOW)
        for script in f"env -i {program}; true", f"{program} 2>/dev/null; true":
            def overflow_and_miscount(test):
                test.call("sh", "-c", script)
                self.miscount(test)
            self.assertFalse(self.outcome(overflow_and_miscount, self.succeed)[0])


if __name__ == "__main__":
    harness.main()
