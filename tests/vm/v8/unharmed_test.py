"""node behaves as it does without jitscope."""
import json
import os
from pathlib import Path

import harness
from nodes import PROGRAMS, SAMPLERS, NodeTest


class UnharmedTest(NodeTest):
    def test_it_gets_no_flags_and_makes_no_files(self):
        work = self.dir / "work"
        work.mkdir()
        script = "JSON.stringify([process.env.NODE_OPTIONS, process.execArgv.length, fs.readdirSync('.'), process.pid])"
        for sampler in SAMPLERS:
            result = self.record("node", "-p", script, cwd=work, env={"NODE_OPTIONS": "--no-warnings"},
                                 flags=["--sampler", sampler, "-o", self.dir / "jitscope.rec"])
            *seen, pid = json.loads(result.stdout)
            self.assertEqual(seen, ["--no-warnings", 2, []])
            self.assertEqual(os.listdir(work), [])
            self.assertFalse(Path(f"/tmp/perf-{pid}.map").exists())

    @harness.counts_samples
    def test_npm_packs_only_the_package_and_its_scripts_are_named(self):
        work = self.dir / "work"
        work.mkdir()
        (work / "package.json").write_text(json.dumps(
            {"name": "sample", "version": "1.0.0", "scripts": {"prepack": f"node {PROGRAMS / 'lines.js'} 150"}}))
        self.record("npm", "pack", cwd=work, flags=["-o", self.dir / "jitscope.rec"],
                    env={"npm_config_update_notifier": "false", "npm_config_cache": self.dir / "cache"})
        self.assertEqual(self.call("tar", "-tf", work / "sample-1.0.0.tgz").stdout, "package/package.json\n")
        self.assertGreater(self.row("work")["total"], 30)


if __name__ == "__main__":
    harness.main()
