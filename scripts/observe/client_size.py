"""Measure a client's whole request, with no help from the filters that are checked against it."""

import json
import re
from collections.abc import Iterator

from client_driver import declared, tool
from sandbox import Json

# What differs from run to run or machine to machine, and what stands in for it.
USUAL = {
    r"/[^\s\"`<>]*/node_modules(?=/@)": "/usr/local/lib/node_modules",
    r"\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b": "0cb916db-26aa-40f2-86b5-1ba81b225fd2",
    r"T\d\d:\d\d:\d\d\.\d+": "T12:00:00.000",
    r"projects/-[\w-]*-project\b": "projects/-home-user-project",
}
PROMPT = r"(^|\n\n)hi( there)?\Z"


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def usual(request: Json) -> Json:
    text = compact(request)
    for pattern, stand_in in USUAL.items():
        text = re.sub(pattern, stand_in, text)
    result: Json = json.loads(text)
    return result


def texts(request: Json) -> list[str]:
    """Each block of text, less the prompt that the recorder typed."""

    def within(value: object) -> Iterator[str]:
        if isinstance(value, str):
            yield value
        elif isinstance(value, list):
            for member in value:
                yield from within(member)
        elif isinstance(value, dict):
            yield from within([value.get(key) for key in ("text", "content", "parts")])

    keys = ("system", "instructions", "systemInstruction", "messages", "input", "contents")
    found = (re.sub(PROMPT, "", text) for text in within([request.get(key) for key in keys]))
    return [text for text in found if text]


def tools(request: Json) -> list[Json]:
    """The tools that are loaded. One that takes free text has a grammar in place of a schema."""

    def shown(t: Json) -> Json:
        grammar = t.get("format", {}).get("definition", "")
        return tool(t["name"], t["description"] + grammar, t["schema"] or {})

    return [shown(t) for t in declared(request) if not t.get("defer_loading")]


def groups(request: Json) -> list[str]:
    """The name and description of each namespace of tools."""
    lists = [holder.get("tools", []) for holder in [request, *request.get("input", [])]]
    return [
        compact({"name": group["name"], "description": group["description"]})
        for members in lists
        for group in members
        if group.get("type") == "namespace"
    ]


def size(request: Json) -> int:
    """All that the model is shown, in UTF-16 units, which need no tokenizer."""
    request = usual(request)
    shown = [*texts(request), *groups(request), *map(compact, tools(request))]
    return len("".join(shown).encode("utf-16-le")) // 2
