"""Find out which values make Claude Code ignore a whole settings file, and write them as a table.

The client's schema says where to look, but the client forgives much that the schema forbids. So
each wrong value is put in a file, and the running client is asked whether it took that file.
`crates/tare-clients/src/claude_code/config/settings_checks.rs` describes the table.
"""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from claude_session import observe
from sandbox import HERE, Json

TABLE = HERE.parents[1] / "crates/tare-clients/src/claude_code/config/settings_checks.tsv"
SAMPLES: Json = {
    "null": None,
    "boolean": True,
    "integer": 1,
    "number": 0.5,
    "string": "x",
    "array": [],
    "object": {},
}
# The client takes these words, although its schema does not list them.
UNLISTED_WORDS = ["manual"]
NO_WORD = "no-such-word"
# The schema gives this as the bound of a whole number that has none.
UNBOUNDED = 2**53 - 1

# Whether the client ignores a file that has this value at one place, and is otherwise valid.
Spoils = Callable[[Any], bool]
Row = tuple[str, str, str]


def schema() -> Json:
    """The client sends its schema as part of the skill that edits settings."""
    sent = observe({"instead": [os.environ["CLAUDE_BIN"], "-p", "/update-config x"]})
    messages = sent["requests"][-1]["body"]["messages"]
    blocks = [it for message in messages for it in message["content"] if isinstance(it, dict)]
    text = max((block.get("text", "") for block in blocks), key=len)
    found: Json = json.JSONDecoder().raw_decode(text, text.rindex("{", 0, text.index('"$schema"')))[
        0
    ]
    return found


def branches(node: Json) -> list[Json]:
    if "anyOf" not in node:
        return [node] if "type" in node else []
    return [leaf for branch in node["anyOf"] for leaf in branches(branch)]


def words(node: Json) -> list[Any]:
    return [node["const"]] if "const" in node else list(node.get("enum", []))


def valid(node: Json) -> object:
    """The smallest value that fits a part of the schema."""
    node = next(iter(branches(node)), {"type": "string"})
    if words(node):
        return words(node)[0]
    match node["type"]:
        case "object":
            return smallest_object(node)
        case "array":
            return [valid(node.get("items", {}))] * node.get("minItems", 0)
        case "integer" | "number":
            return max(node.get("minimum", 1), 1)
        case "string" if node.get("format") == "uri":
            return "https://example.com"
    return SAMPLES[node["type"]]


def smallest_object(node: Json) -> Json:
    return {key: valid(node["properties"][key]) for key in node.get("required", [])}


def type_of(value: object) -> str:
    return next(name for name, sample in SAMPLES.items() if type(sample) is type(value))


def checks(node: Json, path: str, spoils: Spoils) -> Iterator[Row]:
    """The rows for one place in a file, and for all below it."""
    kinds = branches(node)
    if not kinds or any(spoils(valid(kind)) for kind in kinds if kind["type"] != "object"):
        return
    tried = [*map(valid, kinds), *SAMPLES.values()]
    taken = {type_of(value) for value in tried if not spoils(value)}
    taken |= {kind["type"] for kind in kinds}
    taken |= {"integer"} if "number" in taken else set()
    if taken != set(SAMPLES):
        yield path, "type", ",".join(name for name in SAMPLES if name in taken)
    strings = [kind for kind in kinds if kind["type"] == "string"]
    if strings and all(map(words, strings)) and spoils(NO_WORD):
        listed = [word for kind in strings for word in words(kind)] + UNLISTED_WORDS
        yield path, "one-of", ",".join(word for word in listed if not spoils(word))
    if len(kinds) == 1:
        yield from bounds(kinds[0], path, spoils)
    arrays = [kind for kind in kinds if kind["type"] == "array"]
    if len(arrays) == 1:
        yield from checks(arrays[0].get("items", {}), f"{path}/*", lambda it: spoils([it]))
    yield from objects([kind for kind in kinds if kind["type"] == "object"], path, spoils)


def bounds(node: Json, path: str, spoils: Spoils) -> Iterator[Row]:
    names = [
        ("minimum", "at-least", -1),
        ("exclusiveMinimum", "above", 0),
        ("maximum", "at-most", 1),
    ]
    for key, check, step in names:
        if abs(node.get(key, UNBOUNDED)) != UNBOUNDED and spoils(node[key] + step):
            yield path, check, str(node[key])


def objects(kinds: list[Json], path: str, spoils: Spoils) -> Iterator[Row]:
    """Several sorts of object are told apart by a key, such as `type`, that each fixes."""
    if len(kinds) == 1:
        yield from members(kinds[0], path, spoils)
        return
    fixed = [{key for key, it in kind.get("properties", {}).items() if words(it)} for kind in kinds]
    for key in sorted(set.intersection(*fixed))[:1] if kinds else []:
        names = [words(kind["properties"][key])[0] for kind in kinds]
        sample = smallest_object(kinds[0])
        if spoils({name: value for name, value in sample.items() if name != key}):
            yield path, "has", key
        if spoils(sample | {key: NO_WORD}):
            yield f"{path}/{key}", "type", "string"
            yield f"{path}/{key}", "one-of", ",".join(dict.fromkeys(names))
        for kind, name in zip(kinds, names, strict=True):
            if names.count(name) == 1:
                yield from members(kind, f"{path}/{key}={name}", spoils, besides=key)


def members(node: Json, path: str, spoils: Spoils, besides: str = "") -> Iterator[Row]:
    sample = smallest_object(node)
    if spoils(sample):
        return

    def at(key: str) -> Spoils:
        return lambda value: spoils(sample | {key: value})

    for key, inner in node.get("properties", {}).items():
        if key == besides:
            continue
        if key in sample and spoils({name: it for name, it in sample.items() if name != key}):
            yield path, "has", key
        yield from checks(inner, f"{path}/{key}", at(key))
    others = node.get("additionalProperties")
    if isinstance(others, dict) and not node.get("properties"):
        for key in words(node.get("propertyNames", {})) or ["*"]:
            yield from checks(others, f"{path}/{key}", at(key.replace("*", "name")))


def ask_client(program: str, whole: Json) -> Iterator[Row]:
    """One client answers every question, since it reads the file again each time."""
    file = Path(".claude/settings.json")
    file.parent.mkdir()
    question = {
        "type": "control_request",
        "request_id": "1",
        "request": {"subtype": "get_settings"},
    }
    formats = ["--input-format", "stream-json", "--output-format", "stream-json"]
    command = [program, "-p", "--verbose", *formats]
    with subprocess.Popen(
        command, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as client:

        def spoils(settings: Json) -> bool:
            assert client.stdin and client.stdout
            file.write_text(json.dumps({"marker": True} | settings))
            print(json.dumps(question), file=client.stdin, flush=True)
            answers = map(json.loads, client.stdout)
            answer = next(it for it in answers if it["type"] == "control_response")
            return "marker" not in answer["response"]["response"]["effective"]

        if spoils({}):
            sys.exit("the client ignores a file with nothing wrong in it")
        yield from members(whole, "", spoils)
        client.kill()


def table() -> str:
    """The table for the client at CLAUDE_BIN."""
    inside = [sys.executable, "-B", __file__, os.environ["CLAUDE_BIN"], "../schema.json"]
    done = observe({"files": {"schema.json": schema()}, "instead": inside})
    if done["status"]:
        sys.exit(done["stderr"])
    return str(done["stdout"])


if __name__ == "__main__":
    for row in ask_client(sys.argv[1], json.loads(Path(sys.argv[2]).read_text())):
        print("\t".join(row).removeprefix("/"))
