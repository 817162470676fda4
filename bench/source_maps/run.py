"""What a source map of 20 MB adds to a recording, beside the time that node's own SourceMap class takes to read it.

The script is TypeScript's library and eslint, minified together by esbuild, and it compiles some of TypeScript's own
declarations. The time is the recorder's: the CPU time of the whole `jitscope run`, summary included, less the
program's own. It is set against that for the same script with no comment that names a map.
"""
import json
import tempfile
from pathlib import Path

from measure import DEPS, JITSCOPE, heading, row, run

TURNS = 5
MODULES = DEPS / "npm/node_modules"
PROGRAM = f"""
const ts = require("{MODULES}/typescript"), text = require("fs").readFileSync("{MODULES}/typescript/lib/lib.dom.d.ts");
if (process.argv[2]) console.log(require("{MODULES}/eslint/lib/api.js"));
ts.transpileModule(String(text), {{}});
const {{ user, system }} = process.cpuUsage();
console.log((user + system) / 1e6);
"""
NODES_OWN = """
const start = process.cpuUsage();
new (require("module").SourceMap)(JSON.parse(require("fs").readFileSync("beside.js.map", "utf8")));
const { user, system } = process.cpuUsage(start);
console.log((user + system) / 1e6);
"""


class Recording:
    def __init__(self, folder: Path, script: str) -> None:
        usage = run([JITSCOPE, "run", "-o", "output", "--", "node", script], folder)
        self.cpu = usage.cpu - float(usage.stdout)
        report = json.loads(run([JITSCOPE, "report", "output", "--format", "json", "--limit", 0], folder).stdout)
        self.lost = report["lost_samples"]
        self.is_mapped = any(function["name"] == "parseSourceFileWorker" for function in report["rows"])


def best(folder: Path, script: str) -> Recording:
    recordings = [Recording(folder, script) for _ in range(TURNS)]
    cheapest = min(recordings, key=lambda recording: recording.cpu)
    cheapest.lost = sum(recording.lost for recording in recordings)
    return cheapest


def main() -> None:
    heading("Source maps")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "program.js").write_text(PROGRAM)
        for script, flag in ("plain", "--minify"), ("beside", "--sourcemap"), ("inline", "--sourcemap=inline"):
            run([MODULES / ".bin/esbuild", "program.js", "--bundle", "--minify", "--platform=node",
                 "--external:jiti*", flag, f"--outfile={script}.js"], folder)
        megabytes = (folder / "beside.js.map").stat().st_size / 1e6
        peer = min(float(run(["node", "-e", NODES_OWN], folder).stdout) for _ in range(TURNS))
        plain = best(folder, "plain.js")
        for script, place in ("beside.js", "beside its script"), ("inline.js", "within its script"):
            mapped = best(folder, script)
            added = mapped.cpu - plain.cpu
            row(f"A map of {megabytes:.0f} MB {place}",
                f"{mapped.cpu:.2f} s, and {plain.cpu:.2f} s without; {mapped.lost} samples lost",
                f"node: {peer:.2f} s to read it", f"adds {added:.2f} s", "under 1 s",
                added < 1 and mapped.is_mapped and not mapped.lost)


if __name__ == "__main__":
    main()
