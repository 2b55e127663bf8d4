"""The facts about a set-up that change Claude Code's own load, and how to bring each about.

crates/tare-clients/src/claude_code/own/facts.rs works out the same facts from a
user's settings. Each tool of the client's also has a fact, `no-NAME`, which a deny rule sets.
"""

import sys
from collections.abc import Iterable
from pathlib import Path

from sandbox import Json

# Stands wherever the user's own words go, so that they can be taken out before counting.
USER = "usertext"
SETTINGS = "home/.claude/settings.json"


def settings(**values: object) -> Json:
    return {"files": {SETTINGS: values}}


def variable(name: str, value: str = "1") -> Json:
    return {"env": {f"CLAUDE_CODE_{name}": value}}


def page(path: str, *fields: str) -> Json:
    head = "\n".join([f"name: {USER}", f"description: {USER}", *fields])
    return {"files": {f"home/.claude/{path}": f"---\n{head}\n---\n{USER}"}}


def server(**served: object) -> Json:
    entry = {"command": "python3", "args": ["{REPLAY}", "{ROOT}/served.json"], "alwaysLoad": True}
    state = {"mcpServers": {USER: entry}}
    return {"files": {"served.json": {"tools": [], **served}, "home/.claude.json": state}}


def joined(*parts: Json) -> Json:
    """Objects are merged and lists are joined; otherwise the later value wins."""
    whole: Json = {}
    for key, value in (member for part in parts for member in part.items()):
        if isinstance(value, dict):
            value = joined(whole.get(key, {}), value)
        elif isinstance(value, list):
            value = [*whole.get(key, []), *(it for it in value if it not in whole.get(key, []))]
        whole[key] = value
    return whole


# Tool search is off, so that every tool is seen in full. The user's entries keep the listings up.
BASE = joined(
    {"env": {"ENABLE_TOOL_SEARCH": "false"}},
    page(f"agents/{USER}.md"),
    page(f"skills/{USER}/SKILL.md"),
)
STYLES = {
    f"style-{name.lower()}": settings(outputStyle=name)
    for name in ("Concise", "Explanatory", "Learning", "Proactive")
} | {
    "own-style": joined(settings(outputStyle=USER), page("output-styles/s.md")),
    "own-coding-style": joined(
        settings(outputStyle=USER), page("output-styles/s.md", "keep-coding-instructions: true")
    ),
}
MODES = {
    "auto-mode": settings(permissions={"defaultMode": "auto"}),
    "plan-mode": settings(permissions={"defaultMode": "plan"}),
    "other-mode": settings(permissions={"defaultMode": "default"}),
    "bypass-mode": joined(
        settings(permissions={"defaultMode": "bypassPermissions"}),
        # Without these the client asks first, and refuses to run as root.
        settings(skipDangerousModePermissionPrompt=True),
        {"env": {"IS_SANDBOX": "1"}},
    ),
}
MAIN_AGENTS = {
    "main-agent": settings(agent=USER),
    "main-agent-with-memory": joined(
        settings(agent=USER), page(f"agents/{USER}.md", "memory: user")
    ),
}
FORKS = {"forks": variable("FORK_SUBAGENT"), "no-forks": variable("FORK_SUBAGENT", "0")}
GIT_FILES = ("HEAD", "objects/x", "refs/x")
WORKTREE = {f"main/.git/{name}": "ref: refs/heads/main\n" for name in GIT_FILES} | {
    "main/.git/worktrees/project/HEAD": "ref: refs/heads/other\n",
    "main/.git/worktrees/project/commondir": "../..\n",
    "main/.git/worktrees/project/gitdir": "{ROOT}/project/.git\n",
    "project/.git": "gitdir: {ROOT}/main/.git/worktrees/project\n",
}
# The client only looks for these, until it runs a command.
SANDBOX_PROGRAMS = {
    "links": {"bin/bwrap": "/bin/true", "bin/socat": "/bin/true"},
    "env": {"PATH": f"{{ROOT}}/bin:{Path(sys.executable).parent}:/usr/bin:/bin"},
}
HOOK = {"hooks": [{"type": "command", "command": f"echo {USER}"}]}
LANGUAGE_SERVER = {
    "env": {"CLAUDE_CODE_PLUGIN_DIRS": "{ROOT}/plugin"},
    "files": {
        "plugin/.claude-plugin/plugin.json": {"name": USER},
        "plugin/.lsp.json": {USER: {"command": "cat", "extensionToLanguage": {".x": "x"}}},
    },
}
# These change so much that they are recorded alone, and not together with other facts.
LONE_FACTS = {
    "simple-mode": variable("SIMPLE"),
    "safe-mode": variable("SAFE_MODE"),
    # Every other run has this variable on. This one, too, reaches nothing but the mock.
    "online": variable("DISABLE_NONESSENTIAL_TRAFFIC", ""),
}
FACTS = (STYLES | MODES | MAIN_AGENTS | FORKS | LONE_FACTS) | {
    "tool-search": {"env": {"ENABLE_TOOL_SEARCH": "true"}},
    "no-memory": settings(autoMemoryEnabled=False),
    "no-git-instructions": settings(includeGitInstructions=False),
    "no-attribution": settings(attribution={"commit": "", "pr": ""}),
    "no-workflows": settings(disableWorkflows=True),
    "no-bundled-skills": settings(disableBundledSkills=True),
    "no-workflow-guide": settings(skillOverrides={"workflow-authoring": "off"}),
    "no-agent-view": settings(disableAgentView=True),
    "deny-rules": settings(permissions={"deny": [f"Bash({USER})"]}),
    "ultracode": settings(ultracode=True),
    "language": settings(language=USER),
    "hook": settings(hooks={"SessionStart": [HOOK]}),
    "no-api-skill": variable("DISABLE_CLAUDE_API_SKILL"),
    "no-background-tasks": variable("DISABLE_BACKGROUND_TASKS"),
    "no-cron": variable("DISABLE_CRON"),
    "no-explore-and-plan": variable("DISABLE_EXPLORE_PLAN_AGENTS"),
    "no-task-list": variable("ENABLE_TASKS", "0"),
    "todo-tools": variable("ENABLE_TODO_TOOLS"),
    "agent-teams": variable("EXPERIMENTAL_AGENT_TEAMS"),
    "powershell": variable("USE_POWERSHELL_TOOL"),
    "fixed-effort": variable("EFFORT_LEVEL", "high"),
    "fixed-subagent-model": joined(
        variable("SUBAGENT_MODEL", "haiku"), variable("SUBAGENT_MODEL_FORCE")
    ),
    "perforce": variable("PERFORCE_MODE"),
    "language-server": LANGUAGE_SERVER,
    "no-built-in-agents": {"env": {"CLAUDE_AGENT_SDK_DISABLE_BUILTIN_AGENTS": "1"}},
    "no-listing-room": {"env": {"SLASH_COMMAND_TOOL_CHAR_BUDGET": "1"}},
    "sandbox": joined(settings(sandbox={"enabled": True}), SANDBOX_PROGRAMS),
    "git": {"files": {f"project/.git/{name}": "ref: refs/heads/main\n" for name in GIT_FILES}},
    "worktree": {"files": WORKTREE},
    "instruction-files": {"files": {"project/CLAUDE.md": USER}},
    "memory-file": {"files": {"home/.claude/projects/{SLUG}-project/memory/MEMORY.md": USER}},
    "server-instructions": server(instructions=USER),
    "resources": server(capabilities={"tools": {}, "resources": {}}),
}
# No two facts of one group can hold together.
GROUPS: list[Iterable[str]] = [STYLES, MODES, MAIN_AGENTS, FORKS, ("git", "worktree")]
# Pairs in which one fact changes a part that only the other brings.
PAIRS = [
    ("git", "no-git-instructions"),
    ("worktree", "no-git-instructions"),
    ("main-agent-with-memory", "no-memory"),
    *(("deny-rules", mode) for mode in MODES),
    ("auto-mode", "no-Bash"),
    ("bypass-mode", "no-Bash"),
    ("sandbox", "no-Bash"),
    ("plan-mode", "no-Agent"),
    ("no-Bash", "no-Agent"),
    ("no-Edit", "no-Read"),
    ("no-Edit", "no-Write"),
    ("todo-tools", "no-task-list"),
    ("todo-tools", "agent-teams"),
    ("ultracode", "no-workflows"),
    ("ultracode", "no-Workflow"),
    ("ultracode", "no-bundled-skills"),
]


def case(model: str, mode: str, facts: Iterable[str]) -> Json:
    parts = [
        FACTS.get(fact) or settings(permissions={"deny": [fact.removeprefix("no-")]})
        for fact in sorted(facts)
    ]
    return joined(BASE, *parts, {"model": model, "interactive": mode == "terminal"})
