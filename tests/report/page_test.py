"""The page and the speedscope export, in a real browser. page.test.js has the steps."""
import json
from pathlib import Path

import harness
import recordings


class Page(recordings.TestCase):
    def page(self, name, *words):
        self.jitscope(*words, "--format", "html", "-o", f"{name}.html")
        return recordings.page_data((self.dir / f"{name}.html").read_bytes())

    def test_source_is_there_unless_left_out_or_changed(self):
        self.assertIn(b"let secret", self.page("demo", "report"))
        self.assertNotIn(b"secret", self.page("demo", "report", "--no-source"))
        (self.dir / "app.js").write_text("\n" + recordings.SOURCE)
        data = self.page("demo", "report")
        self.assertNotIn(b"secret", data)
        self.assertIn(b"has changed", data)

    def test_in_chromium(self):
        (self.dir / "app.proftext").write_text(recordings.DEMO_PROFILE)
        self.page("demo", "report", "--profdata", "app.proftext")
        self.page("no-source", "report", "--no-source")
        self.jitscope("report", "--format", "speedscope", "-o", "speedscope.json")
        self.use(recordings.hostile())
        self.page("hostile", "report")
        (self.dir / "names.json").write_text(json.dumps(recordings.SHOWN_NAMES))
        recompiled = recordings.Recording()
        for name in "stable", "unstable", "unstable", "unstable":
            recompiled.code(name)
        self.use(recompiled)
        self.page("recompiled", "report")
        self.use(recordings.flat({"faulting": 28}, frequency=0, period=4))
        self.page("untimed", "report")
        self.use(recordings.flat({"slower": 200, "steady": 290, "faster": 400, "gone": 50}), "old.rec")
        self.use(recordings.flat({"slower": 600, "steady": 300, "faster": 100}), "new.rec")
        self.page("diff", "diff", "old.rec", "new.rec")
        self.use(recordings.add_pool(recordings.request(), 4, 1000, "sleeper"))
        self.page("wall", "report")
        self.page("cpu", "report", "--time", "cpu")
        self.use(recordings.waiting_for(1000), "old.rec")
        self.use(recordings.waiting_for(2000), "new.rec")
        self.page("wall-diff", "diff", "old.rec", "new.rec")
        self.record(*recordings.MINIJIT, flags=["-o", "minijit.rec"])
        self.page("minijit", "report", "minijit.rec")
        self.call("node", Path(__file__).with_name("page.test.js"), timeout=280,
                  env={"NODE_PATH": harness.DEPS / "npm/node_modules"})


harness.main()
