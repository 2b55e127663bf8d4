"""Each command against its yardstick, and at ten and a hundred times the usual size."""

from collections.abc import Iterator
from pathlib import Path

from . import history, inputs, peers
from .harness import FEW_RUNS, Bench, Command, Row, Section, faster, listed, no_slower, write

SIZES = (1, 10, 100)
CLIENT = "--client claude-code --managed-dir none"
REPORT = f"context-tare {CLIENT} --format table"
SAVED = "--from tools.json"
STAGES = [
    f"mcp-capture {CLIENT} {SAVED}",
    "agent-listing --managed-dir none -",
    "tok-count",
    "deferral-resolve --managed-dir none",
    "verdict --format table",
]
PIPE = " | ".join(STAGES)


def at_each_size(bench: Bench, line: str) -> list[Command]:
    return [Command(inputs.set_up(bench, size), line) for size in SIZES]


def front(bench: Bench) -> Iterator[Row]:
    for size in SIZES[:2]:
        work = f"context-tare, {100 * size:,} items"
        machine = inputs.set_up(bench, size)
        commands = [Command(machine, line) for line in (f"{REPORT} {SAVED}", PIPE)]
        ours, theirs = bench.seconds(commands)
        yield no_slower(f"{work}, against the pipe", ours, theirs, 1.2)
        ours, theirs = (sum(bench.peaks(command)) for command in commands)
        figures = listed([ours, theirs], "MB", " against ")
        yield Row("  its memory, against the filters' sum", figures, "at most 1x", ours <= theirs)


def report(bench: Bench) -> Iterator[Row]:
    machine, earlier = inputs.set_up(bench, 1), peers.first_release()
    lines = [REPORT, f"env PATH={earlier}:/usr/bin:/bin {REPORT}"]
    ours, theirs = bench.seconds([Command(machine, line) for line in lines])
    yield no_slower(f"Report with no server, against {peers.FIRST_RELEASE}'s", ours, theirs, 1.0)
    ours, theirs = bench.seconds([Command(machine, it) for it in (PIPE, "yardstick tools.json")])
    yield faster("Five filters, against tiktoken-rs on the tools", ours, theirs, 5)


def filters(bench: Bench) -> Iterator[Row]:
    """Each filter alone, on the saved output of the one before."""
    alone = [STAGES[0], *(f"cat ../stream{n} | {stage}" for n, stage in enumerate(STAGES[1:]))]
    for at, line in enumerate(alone):
        commands = at_each_size(bench, line)
        for command in commands:
            write(command.machine / f"stream{at}", bench.run(command))
        yield bench.growth(f"{STAGES[at].split()[0]}, 1x 10x 100x", commands)
    peaks = bench.peaks(Command(inputs.set_up(bench, 1), PIPE))
    yield Row("Memory of each filter, 1x", listed(peaks, "MB"), "20 MB", max(peaks) < 20)
    lines = ["tok-count" + " ../stream1" * size for size in SIZES]
    commands = [Command(inputs.set_up(bench, 1), line) for line in lines]
    yield bench.flatness("Memory of tok-count, 1, 10, 100 such streams", commands, 20)


def views(bench: Bench) -> Iterator[Row]:
    for size in SIZES:
        skills = {f"e{n}": "off" for n in range(0, inputs.SKILLS * size, 2)}
        write(inputs.set_up(bench, size) / "try.json", inputs.compact({"skillOverrides": skills}))
    for view in ["--format html", "--by kind", "--inspect tool7", "--try ../try.json"]:
        commands = at_each_size(bench, f"context-tare {CLIENT} {SAVED} {view}")
        yield bench.growth(f"{view}, 1x 10x 100x", commands)


def against(bench: Bench) -> Iterator[Row]:
    commands = []
    for size in SIZES:
        machine = inputs.set_up(bench, size, "repository")
        for line in ["init -q", "add .", "-c user.name=a -c user.email=a@example.com commit -qm a"]:
            bench.run(Command(machine, f"git -c gc.auto=0 {line}"))
        write(machine / "project/.claude/rules/added.md", "A new rule.\n")
        commands.append(Command(machine, f"{REPORT} {SAVED} --against HEAD"))
    bench.expect(commands[0], "added.md")
    yield bench.growth("--against, 1x 10x 100x", commands)


def deny_rules(bench: Bench) -> Iterator[Row]:
    commands = []
    for count in (100, 1000, 10_000):
        machine = bench.machine(f"denied{count}")
        tools = [{"name": f"t{n}_x", "inputSchema": {"type": "object"}} for n in range(count)]
        write(machine / "project/tools.json", inputs.compact(tools))
        # Each odd rule removes one tool, by its name or by a pattern. The others fit nothing.
        forms = ["mcp__other{}__*", "mcp__s__t{}_x", "Bash(make t{}:*)", "mcp__s__t{}_*"]
        rules = [forms[n % 4].format(n) for n in range(count)]
        settings = inputs.compact({"permissions": {"deny": rules}})
        write(machine / "project/.claude/settings.json", settings)
        placed = " | ".join([f"{STAGES[0]} --name s", *STAGES[1:4]])
        bench.expect(Command(machine, placed), "denied by the rule", count // 2)
        commands.append(Command(machine, f"{REPORT} {SAVED} --name s"))
    yield bench.growth("100, 1,000, 10,000 deny rules and tools", commands)


def with_servers(bench: Bench, size: int) -> Path:
    """A set-up whose tools come from servers, which a plan can turn off."""
    machine = inputs.set_up(bench, size, "servers")
    write(machine / "project/served.json", inputs.compact({"tools": inputs.tools(inputs.TOOLS)}))
    servers = {f"s{n}": {"command": "mock-server", "args": ["served.json"]} for n in range(size)}
    write(machine / "project/.mcp.json", inputs.compact({"mcpServers": servers}))
    # One a day, since a plan calls nothing unused without a week of history.
    for day in range(20):
        history.write(machine, sessions=1, requests=20, first=day * 24 * 60)
    return machine


def plan(bench: Bench) -> Iterator[Row]:
    one_report = f"{REPORT} --trust --usage"
    commands = [Command(with_servers(bench, n), f"{one_report} --plan ../plan") for n in SIZES[:2]]
    bench.run(commands[1])
    bench.expect(commands[1]._replace(line="cat ../plan"), "deniedMcpServers")
    ours, theirs = bench.seconds([commands[1], commands[1]._replace(line=one_report)], FEW_RUNS)
    yield no_slower("--plan on 1,000 items, against one report", ours, theirs, 20)
    yield bench.growth("--plan, 1x 10x", commands)


def requests(bench: Bench) -> Iterator[Row]:
    machine = bench.machine("requests")
    for size in SIZES:
        body = inputs.compact(inputs.request(size))
        sent = {"method": "POST", "url": "https://api.example.com/v1/messages"}
        entry = {"request": {**sent, "postData": {"mimeType": "application/json", "text": body}}}
        write(machine / f"project/{size}.json", body)
        write(machine / f"project/{size}.har", inputs.compact({"log": {"entries": [entry]}}))
    for work, line in [
        ("request-split, a body", "request-split --managed-dir none {}.json"),
        ("request-split, a HAR file", "request-split --managed-dir none {}.har"),
        ("context-tare --request", f"{REPORT} {SAVED} --request ../../requests/project/{{}}.json"),
    ]:
        commands = [
            Command(inputs.set_up(bench, size) if SAVED in line else machine, line.format(size))
            for size in SIZES
        ]
        yield bench.growth(f"{work}, 1x 10x 100x", commands)


SECTIONS: list[Section] = [front, report, filters, views, against, deny_rules, plan, requests]
