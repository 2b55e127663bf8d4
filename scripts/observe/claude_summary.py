"""Cut a session down to what the case's own files put in the request, and none of the client's."""

import re

from claude_injected import injected
from sandbox import Json

# What follows a listing: the next of the client's own paragraphs, or the end of its block.
AFTER_LISTING = (
    r"\n\n(?:When you launch|The following|Today's date|<system-reminder>|<total_tokens>"
    r"|# MCP Server|# Unavailable MCP)|\n</system-reminder>|\Z"
)
AFTER_FILE = r"\n+Contents of \{ROOT\}|\n+# (?:currentDate|userEmail)|\n+</system-reminder>"
# Built-in commands that the client's own answer does not name as such.
UNLISTED_BUILT_INS = {"init", "review", "security-review"}


def is_main(body: Json) -> bool:
    """Whether a request is the conversation's, and not one for a title or a count."""
    return bool(body.get("stream") and body.get("tools"))


def main_request(session: Json) -> Json:
    """The first of the conversation, or else the one that the session was run for."""
    bodies = (request["body"] for request in session.get("requests", []))
    request: Json = session.get("subagent") or next(body for body in bodies if is_main(body))
    return request


def texts(request: Json) -> list[str]:
    found = [block["text"] for block in request["system"]]
    for message in request["messages"]:
        content = message["content"]
        found += [content] if isinstance(content, str) else [b.get("text", "") for b in content]
    return found


def listing(blocks: list[str], heading: str, marker: str) -> list[str]:
    """The entries under a heading, each with its marker."""
    for block in blocks:
        if found := re.search(rf"^{heading}[^\n]*\n+(.*?)(?={AFTER_LISTING})", block, re.S | re.M):
            return [entry.rstrip("\n") for entry in re.split(rf"\n(?={marker})", found[1])]
    return []


def is_named(entry: str, names: set[str]) -> bool:
    return any(re.match(rf"- {re.escape(name)}(:\s|\s\(|$)", entry) for name in names)


def summarise(session: Json) -> Json:
    request = main_request(session)
    blocks = texts(request)
    usage = session["usage"]["response"]["response"]
    upfront = [
        {key: tool[key] for key in ("name", "description", "input_schema")}
        for tool in request["tools"]
        if tool["name"].startswith("mcp__") and not tool.get("defer_loading")
    ]
    lines = (line for block in blocks for line in block.split("\n"))
    named = {line for line in lines if re.fullmatch(r"mcp__\S+", line)}
    agents = {agent["agentType"] for agent in usage["agents"]}
    described = usage.get("skills", {}).get("skillFrontmatter", [])
    built_in = {skill["name"] for skill in described if skill["source"] in ("built-in", "bundled")}
    built_in |= UNLISTED_BUILT_INS - {skill["name"] for skill in described}
    skills = listing(blocks, "The following skills are available", "- ")
    heading = r"^Contents of (\{ROOT\}[^\n]*?|<managed-settings>) \([^\n]*\):\n\n"
    files = (
        f for b in blocks for f in re.findall(rf"{heading}(.*?)(?={AFTER_FILE})", b, re.S | re.M)
    )
    compacts = usage["isAutoCompactEnabled"]
    added = injected(request, blocks)
    return ({"injected": added} if added else {}) | {
        "upfront_tools": upfront,
        "deferred_tools": sorted(named - {tool["name"] for tool in upfront}),
        "instructions": listing(blocks, "The following MCP servers have provided", "## "),
        "agents": [
            e for e in listing(blocks, "Available agent types", "- ") if is_named(e, agents)
        ],
        "skills": [entry for entry in skills if not is_named(entry, built_in)],
        "built_in_skill_chars": sum(
            len(entry) + 1 for entry in skills if is_named(entry, built_in)
        ),
        "memory": [{"path": path, "text": text} for path, text in files],
        "model": usage["model"],
        "auto_compact_window": usage["maxTokens"],
        "auto_compact_threshold": usage.get("autoCompactThreshold") if compacts else None,
    }
