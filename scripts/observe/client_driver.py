"""What the recorder must know of a client: how to start it, and what to keep of its request."""

import pathlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from sandbox import Json

API = "http://127.0.0.1:18080"


@dataclass
class Sent:
    """What a case's own files put into a request, without the client's own text."""

    tools: list[Json] = field(default_factory=list)
    instructions: list[str] = field(default_factory=list)
    agents: list[str] = field(default_factory=list)
    skills: list[str] = field(default_factory=list)
    memory: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Driver:
    """One client.

    `refusal` matches what it prints when it will not start with a case's files. `command` is given
    the node_modules folder and the case.
    """

    package: str
    refusal: str
    env: dict[str, str]
    command: Callable[[pathlib.Path, Json], list[str]]
    summarise: Callable[[Json], Sent]


def tool(name: str, description: str, schema: Json) -> Json:
    """A tool in the one shape that the stream uses, whatever the API calls its fields."""
    return {"name": name, "description": description, "input_schema": schema}


def strings(value: object) -> Iterator[str]:
    """Every string in a JSON value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from strings(list(value.values()))
    elif isinstance(value, list):
        for member in value:
            yield from strings(member)
