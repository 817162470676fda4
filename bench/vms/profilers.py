"""jitscope and each runtime's usual profiler, behind one interface."""
import json
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Dict, List, Sequence, Tuple

from measure import DEPS, JITSCOPE, Command, run

FUNCTION_WITH_LINES = "loops"


@dataclass
class Totals:
    """The samples that have a function on their stack, that are its own, and that have a line of one function."""
    functions: "Counter[str]" = field(default_factory=Counter)
    own: "Counter[str]" = field(default_factory=Counter)
    lines: "Counter[int]" = field(default_factory=Counter)

    def add(self, frames: Sequence[Tuple[str, int]], count: int) -> None:
        """The frames go from the root to the leaf."""
        self.own.update({name: count for name, _ in frames[-1:]})
        distinct = set(frames)
        self.functions.update({name: count for name, _ in distinct})
        self.lines.update({line: count for name, line in distinct if name == FUNCTION_WITH_LINES})


class Profiler:
    name = "nothing"

    def wrap(self, command: Command) -> Command:
        return command

    def totals(self, folder: Path, command: Command) -> Totals:
        raise NotImplementedError


def report_rows(folder: Path, by: str, view: str = "machine") -> List[Dict[str, Any]]:
    command: Command = [JITSCOPE, "report", "--format", "json", "--by", by, "--view", view]
    return list(json.loads(run(command, folder).stdout)["rows"])


class Jitscope(Profiler):
    def __init__(self, sampler: str = "perf") -> None:
        self.name = sampler

    def wrap(self, command: Command) -> Command:
        return [JITSCOPE, "run", "--sampler", self.name, "--", *command]

    def totals(self, folder: Path, command: Command) -> Totals:
        totals = Totals()
        for entry in report_rows(folder, "function"):
            totals.functions[entry["name"].removeprefix("Mix.")] += entry["total"]
        for entry in report_rows(folder, "function", "program"):
            totals.own[entry["name"].removeprefix("LibraryCalls.")] += entry["self"]
        for entry in report_rows(folder, "line"):
            if entry["name"].removeprefix("Mix.") == FUNCTION_WITH_LINES:
                totals.lines[entry["line"]] += entry["total"]
        return totals


class NodeProfiler(Profiler):
    name = "`--cpu-prof`"

    def wrap(self, command: Command) -> Command:
        return [command[0], "--cpu-prof", "--cpu-prof-name=peer.json", *command[1:]]

    def totals(self, folder: Path, command: Command) -> Totals:
        profile = json.loads((folder / "peer.json").read_text())
        hits, totals = Counter(profile["samples"]), Totals()
        callers: Dict[int, List[Tuple[str, int]]] = {}
        for node in profile["nodes"]:
            name = node["callFrame"]["functionName"]
            stack = [*callers.get(node["id"], []), (name, 0)]
            callers.update({child: stack for child in node.get("children", [])})
            totals.add(stack, hits[node["id"]])
            if name == FUNCTION_WITH_LINES:
                totals.lines.update({tick["line"]: tick["ticks"] for tick in node.get("positionTicks", [])})
        return totals


class FlightRecorder(Profiler):
    name = "JFR"

    def wrap(self, command: Command) -> Command:
        prefix = "-J" if Path(str(command[0])).name == "javac" else ""
        return [command[0], f"{prefix}-XX:StartFlightRecording=filename=peer.jfr,settings=profile", *command[1:]]

    def totals(self, folder: Path, command: Command) -> Totals:
        tool = Path(str(command[0])).with_name("jfr")
        text = run([tool, "print", "--json", "--events", "jdk.ExecutionSample", "--stack-depth", 64, "peer.jfr"],
                   folder).stdout
        totals = Totals()
        for event in json.loads(text)["recording"]["events"]:
            frames = event["values"]["stackTrace"]["frames"]
            totals.add([(frame["method"]["name"], frame["lineNumber"]) for frame in reversed(frames)], 1)
        return totals


class PySpy(Profiler):
    name = "py-spy"

    def wrap(self, command: Command) -> Command:
        return [DEPS / "py-spy/bin/py-spy", "record", "--nonblocking", "-r", 700, "-f", "raw", "-o", "peer.txt", "--",
                *command]

    def totals(self, folder: Path, command: Command) -> Totals:
        totals = Totals()
        for text in (folder / "peer.txt").read_text().splitlines():
            stack, _, count = text.rpartition(" ")
            totals.add([(name, int(line)) for name, line in re.findall(r"([^; ]+) \([^;]*:(\d+)\)", stack)], int(count))
        return totals
