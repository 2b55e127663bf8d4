"""The facts about a set-up that change Claude Code's own load, and how to bring each about.

crates/tare-clients/src/claude_code/own/facts.rs works out the same facts from a
user's settings. Each tool of the client's also has a fact, `no-NAME`, which a deny rule sets.
"""

import sys
from collections.abc import Iterable
from pathlib import Path

from claude_mock import PORT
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


def signed_in(plan: str = "max") -> Json:
    """A made-up account, which is enough for the client to act as if signed in."""
    account = {
        "accountUuid": "11111111-1111-4111-8111-111111111111",
        "organizationUuid": "22222222-2222-4222-8222-222222222222",
        "emailAddress": "user@example.invalid",
        "organizationType": f"claude_{plan}",
    }
    scopes = ["inference", "profile", "mcp_servers", "sessions:claude_code"]
    token = {"accessToken": "dummy", "refreshToken": "dummy", "expiresAt": 4102444800000}
    login = token | {"subscriptionType": plan, "scopes": [f"user:{it}" for it in scopes]}
    files = {
        "home/.claude.json": {"oauthAccount": account},
        "home/.claude/.credentials.json": {"claudeAiOauth": login},
    }
    return {"env": {"ANTHROPIC_API_KEY": ""}, "files": files}


MOCK = f"http://127.0.0.1:{PORT}"
GATEWAY = {"env": {"ANTHROPIC_BASE_URL": MOCK}}
CLOUDS = {
    "bedrock": {
        "CLAUDE_CODE_USE_BEDROCK": "1",
        "CLAUDE_CODE_SKIP_BEDROCK_AUTH": "1",
        "ANTHROPIC_BEDROCK_BASE_URL": MOCK,
        "AWS_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    },
    "vertex": {
        "CLAUDE_CODE_USE_VERTEX": "1",
        "CLAUDE_CODE_SKIP_VERTEX_AUTH": "1",
        "ANTHROPIC_VERTEX_BASE_URL": f"{MOCK}/v1",
        "ANTHROPIC_VERTEX_PROJECT_ID": "p",
        "CLOUD_ML_REGION": "global",
        "METADATA_SERVER_DETECTION": "none",
    },
    "foundry": {
        "CLAUDE_CODE_USE_FOUNDRY": "1",
        "ANTHROPIC_FOUNDRY_BASE_URL": MOCK,
        "ANTHROPIC_FOUNDRY_API_KEY": "dummy",
    },
}
# The base is the session with the most in it, because what two facts take away needs no run of
# both. So it is signed in, and has the Artifact tool even with -p. Tool search is off, so that
# every tool is seen in full. The user's entries keep the listings up, and the listing of skills
# has room for every description whatever the model's window is.
BASE = joined(
    signed_in(),
    {"env": {"ENABLE_TOOL_SEARCH": "false", "CLAUDE_CODE_ARTIFACT": "1"}},
    {"env": {"SLASH_COMMAND_TOOL_CHAR_BUDGET": "100000"}},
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
MAIN_AGENTS = {"main-agent": settings(agent=USER), "subagent": {"agent": USER}}
BUILT_IN_AGENTS = ["general-purpose", "Explore", "Plan", "claude", "claude-code-guide"]
BUILT_IN_AGENTS += ["statusline-setup"]
# Each of these only adds words to an agent's prompt, and is recorded with a subagent.
AGENT_WORDS = {f"subagent-{name}": {"agent": name} for name in BUILT_IN_AGENTS} | {
    "agent-memory": page(f"agents/{USER}.md", "memory: user"),
    "subagent-without-tools": page(f"agents/{USER}.md", "tools: []"),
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
    # It works only with a key.
    "simple-mode": joined(variable("SIMPLE"), {"env": {"ANTHROPIC_API_KEY": "dummy"}}),
    "safe-mode": variable("SAFE_MODE"),
}
ACCOUNTS = {
    "no-account": {"env": {"ANTHROPIC_API_KEY": "dummy"}},
    "pro-plan": joined(signed_in("pro"), settings(enableWorkflows=True)),
    "enterprise-plan": signed_in("enterprise"),
    "cloud": {"env": CLOUDS["vertex"]},
}
# These run the client without a terminal. In VS Code it would start in auto mode, which is a fact
# of its own.
APPS = {
    "vscode": joined(variable("ENTRYPOINT", "claude-vscode"), MODES["other-mode"]),
    "desktop": variable("ENTRYPOINT", "claude-desktop"),
    "github-action": variable("ENTRYPOINT", "claude-code-github-action"),
}
FACTS = (STYLES | MODES | MAIN_AGENTS | FORKS | LONE_FACTS | ACCOUNTS | APPS) | {
    "no-artifact": settings(enableArtifact=False),
    "no-feature-flags": {"env": {"DISABLE_TELEMETRY": "1"}},
    "no-extra-traffic": variable("DISABLE_NONESSENTIAL_TRAFFIC"),
    "gateway": GATEWAY,
    "advisor": joined(settings(advisorModel="fable"), variable("ENABLE_EXPERIMENTAL_ADVISOR_TOOL")),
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
GROUPS: list[Iterable[str]] = [
    STYLES,
    MODES,
    MAIN_AGENTS,
    FORKS,
    ACCOUNTS,
    APPS,
    ("git", "worktree"),
]
# Pairs in which one fact changes a part that only the other brings.
PAIRS = [
    ("git", "no-git-instructions"),
    ("worktree", "no-git-instructions"),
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
    *(("subagent", fact) for fact in [*MODES, *APPS, "git", "worktree", "instruction-files"]),
    *((app, fact) for app in APPS for fact in ("cloud", "no-extra-traffic")),
    ("main-agent", "no-Artifact"),
    ("main-agent", "no-Edit"),
    ("no-account", "git"),
    ("no-account", "instruction-files"),
    ("no-account", "no-feature-flags"),
]


def case(model: str, mode: str, facts: Iterable[str]) -> Json:
    parts = [
        (FACTS | AGENT_WORDS).get(fact)
        or settings(permissions={"deny": [fact.removeprefix("no-")]})
        for fact in sorted(facts, key=lambda it: (it in MODES or it in AGENT_WORDS, it))
    ]
    return joined(BASE, *parts, {"model": model, "interactive": mode == "terminal"})
