"""Comparing an import with what `perf report` makes of the same file."""
import re
from collections import Counter
from pathlib import Path

from harness import JITSCOPE
from sampling import SamplingTest


class ImportingTest(SamplingTest):
    def setUp(self):
        super().setUp()
        self.env = {"HOME": self.dir, "CHURN_OUT": "dump", "DEBUGINFOD_URLS": ""}

    def convert(self, *arguments, **options):
        return self.call(JITSCOPE, "import", *arguments, env=self.env, **options).stderr

    def modules(self):
        """In percent."""
        report = self.report("--by", "module")
        return {Path(row["name"]).name: 100 * row["self"] / report["samples"] for row in report["rows"] if row["self"]}

    def perf_tables(self):
        """For each event with samples, the periods and the samples of each module."""
        output = self.call("perf", "report", "-i", "perf.data", "--stdio", "--no-children", "--no-group", "-g", "none",
                           "-F", "period,sample,dso", "-t", "|", env=self.env).stdout
        tables = {}
        for name, table in re.findall(r"^# Samples: [^\n]* '([^\n]*)'$(.*?)(?=^# Samples|\Z)", output, re.M | re.S):
            periods, samples = Counter(), 0
            for period, count, module in re.findall(r"^ *(\d+) *\| *(\d+) *\|(.*?) *$", table, re.M):
                periods[module] += int(period)
                samples += int(count)
            if samples:
                tables[name] = periods, samples
        return tables

    def assert_as_in_perf(self, *names):
        """The file has samples of these events, and the first is the default."""
        tables = self.perf_tables()
        self.assertEqual(tuple(tables), names)
        for name, (periods, samples) in tables.items():
            self.convert(*(() if name == names[0] else ("--event", name)))
            report, ours = self.report(), self.modules()
            self.assertEqual((report["sampler"], report["samples"], set(ours)), (name, samples, set(periods)))
            for module, period in periods.items():
                self.assertAlmostEqual(ours[module], 100 * period / periods.total(), delta=0.02, msg=module)
