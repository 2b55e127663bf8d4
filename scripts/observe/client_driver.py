"""What the recorder must know of a client: how to start it, and what to keep of its request."""

import json
import os
import pathlib
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from sandbox import Json

API = "http://127.0.0.1:18080"

# What the facts are made of: a repository, a server, and a skill or an agent.
REPOSITORY = {
    "project/.git/HEAD": "ref: refs/heads/main\n",
    "project/.git/objects/.keep": "",
    "project/.git/refs/.keep": "",
}
SERVER = {"command": "python3", "args": ["{REPLAY}", "{ROOT}/server.json"]}
SERVED = {"tools": [{"name": "mine", "description": "Mine.", "inputSchema": {"type": "object"}}]}
INSTRUCTIVE = SERVED | {"instructions": "My instructions."}
RESOURCEFUL = SERVED | {
    "capabilities": {"tools": {}, "resources": {}},
    "resources": [{"uri": "file:///mine", "name": "mine"}],
}
PAGE = "---\nname: mine\ndescription: Mine.\n---\nMy text.\n"


@dataclass
class Sent:
    """What a case's own files put into a request, without the client's own text."""

    tools: list[Json | str] = field(default_factory=list)
    instructions: list[str] = field(default_factory=list)
    agents: list[Json | str] = field(default_factory=list)
    skills: list[str] = field(default_factory=list)
    memory: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Start:
    """How to make a client send one prompt to the mock. A case's own files win over `files`."""

    command: list[str]
    env: dict[str, str] = field(default_factory=dict)
    files: Json = field(default_factory=dict)


# The files that bring about something that changes the client's own load. One that is None is
# taken away, and "env" holds variables. A server that they add is named "a", and an agent or a
# skill "mine".
Fact = Json
NO_REPOSITORY: Fact = dict.fromkeys(REPOSITORY)


@dataclass(frozen=True)
class OwnLoad:
    """What to record of a client's own prompt and tools.

    `families` holds the models, with the default first; "other" stands for a model that the client
    does not know. Each of `facts` is tried with the first model of each family. `rebuilt` matches
    the text that holds the user's paths or names, which the filters build themselves. `paths` names
    the folders that the client's own lines quote: they are cut out, and rows say how often.
    """

    families: list[list[str]]
    files: Json
    facts: dict[str, Fact]
    rebuilt: str = "(?!)"
    paths: dict[str, str] = field(default_factory=dict)
    other_model: str = "my-model"


@dataclass(frozen=True)
class Driver:
    """One client.

    `refusal` matches what it prints when it will not start with a case's files. `start` is given
    the node_modules folder and the case.
    """

    package: str
    refusal: str
    start: Callable[[pathlib.Path, Json], Start]
    summarise: Callable[[Json], Sent]
    own_load: OwnLoad


def switches(file: str, *settings: str) -> dict[str, Fact]:
    """A fact for each `dotted.key=JSON`, which the filters look up in the client's settings."""

    def text(setting: str) -> str:
        keys, _, written = setting.partition("=")
        value = json.loads(written)
        for key in reversed(keys.split(".")):
            value = {key: value}
        return f"{setting}\n" if file.endswith(".toml") else json.dumps(value)

    return {setting: {file: text(setting)} for setting in settings}


def node(script: pathlib.Path) -> list[str]:
    """The command that runs a script. Pi and Qwen Code need Node 22, which TARE_SERVERS holds."""
    pinned = shutil.which("node", path=f"{os.environ.get('TARE_SERVERS')}/node/bin")
    return [pinned or shutil.which("node") or "node", str(script)]


def tool(name: str, description: str, schema: Json) -> Json:
    """A tool in the one shape that the stream uses, whatever the API calls its fields."""
    return {"name": name, "description": description, "input_schema": schema}


def declared(request: Json) -> list[Json]:
    """A request's tools in any of the APIs, out of their groups, each with a `schema` key."""

    def within(group: Json) -> Iterator[Json]:
        for member in group.get("tools", []) + group.get("functionDeclarations", []):
            found = member.get("function", member)
            if "tools" in found or "functionDeclarations" in found:
                yield from within(found)
            elif "name" in found or "description" in found:
                keys = ("input_schema", "parameters", "parametersJsonSchema")
                schema = next((found[key] for key in keys if key in found), None)
                # OpenAI's tool search has a type in place of a name.
                yield {"name": found.get("type"), "description": ""} | found | {"schema": schema}

    return [t for group in [request, *request.get("input", [])] for t in within(group)]


def strings(value: object) -> Iterator[str]:
    """Every string in a JSON value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from strings(list(value.values()))
    elif isinstance(value, list):
        for member in value:
            yield from strings(member)
