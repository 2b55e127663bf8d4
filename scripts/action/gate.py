"""The steps of the GitHub Action in .github/actions/gate: gate.py measure|report.

Inputs arrive as variables, and every program is started from a list of words, without a shell.
"""

import hashlib
import http.client
import json
import os
import re
import secrets
import shlex
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any

Json = dict[str, Any]
COMMENTS_A_PAGE = 100
DEFAULT_INCREASE = "200"
DEFAULT_BUDGET = "context-tare.toml"
NO_REPORT = "**context-tare: cannot be judged.** It stopped before its report: {}.\n"
# What a failed request, or an answer that is cut short or is not what we asked for, can raise.
NO_ANSWER = (OSError, ValueError, LookupError, TypeError, http.client.HTTPException)


class Refusal(Exception):
    """The comparison cannot be made, for the reason given."""


def given(name: str) -> str:
    return os.environ.get(f"INPUT_{name}", "").strip()


def prefix() -> Path:
    return Path(os.environ["RUNNER_TEMP"]) / "context-tare"


def report_file() -> Path:
    return Path(os.environ["RUNNER_TEMP"]) / "context-tare-report.md"


def event() -> Json:
    return dict(json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes()))


def append(variable: str, text: str) -> None:
    with Path(os.environ[variable]).open("a", encoding="utf-8") as file:
        file.write(text)


def git(*words: str) -> str | None:
    """What git prints, or None if it fails."""
    done = subprocess.run(["git", *words], stdout=subprocess.PIPE, check=False)
    return done.stdout.decode(errors="replace").strip() if done.returncode == 0 else None


def base_name() -> str:
    """The commit that the checked-out change was made on top of."""
    if given("BASE"):
        return given("BASE")
    happened = event()
    if request := happened.get("pull_request"):
        # GitHub checks out a trial merge. Its first parent may be newer than the event's base.
        header = (git("cat-file", "commit", "HEAD") or "").partition("\n\n")[0]
        parents = re.findall(r"^parent (\w+)$", header, re.MULTILINE)
        if parents[1:] == [request["head"]["sha"]]:
            return str(parents[0])
        # The job has checked out the branch itself, which lacks what its base has done since.
        tip = fetched(request["base"]["sha"])
        return git("merge-base", "HEAD", tip) or tip
    earlier = happened.get("merge_group", {}).get("base_sha") or happened.get("before", "")
    if not earlier.strip("0"):
        raise Refusal("this event has no earlier commit; name one with the input `base`")
    return str(earlier)


def fetched(name: str) -> str:
    """The id of a commit, which is fetched first if the clone lacks it."""

    def look_up(revision: str) -> str | None:
        return git("rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}")

    if found := look_up(name):
        return found
    # A depth would make a whole clone shallow for the steps after ours.
    depth = ["--depth=1"] if git("rev-parse", "--is-shallow-repository") == "true" else []
    wanted = name.removeprefix("origin/")
    if git("fetch", "--quiet", "--no-tags", *depth, "--", "origin", wanted) is not None:
        found = look_up("FETCH_HEAD")
    if not found:
        raise Refusal(
            "the base cannot be fetched; check out with `fetch-depth: 0`, or correct `base`"
        )
    return found


def base() -> str:
    if os.environ.get("GITHUB_EVENT_NAME") == "pull_request_target":
        raise Refusal(
            "measuring starts the servers that a pull request names, and pull_request_target "
            "would give them the repository's secrets; use the pull_request event"
        )
    return fetched(base_name())


def removed_budget(commit: str) -> str:
    """A line for the report if the change deletes the budget, which is then not checked."""
    is_gone = not given("BUDGET") and not Path(DEFAULT_BUDGET).exists()
    if is_gone and git("ls-tree", "--name-only", commit, "--", DEFAULT_BUDGET):
        return f"\n**This change deletes the budget, {DEFAULT_BUDGET}.**\n"
    return ""


def flags(commit: str) -> list[str]:
    words = [f"--against={commit}", "--trust", "--format=markdown"]
    if given("RUN_HOOKS") != "false":
        words.append("--run-hooks")
    if not given("MAX_INCREASE"):
        # It yields to a budget, so that a pull request that raises that with a reason can pass.
        words.append(f"--default-increase={DEFAULT_INCREASE}")
    elif given("MAX_INCREASE") != "none":
        words.append(f"--max-increase={given('MAX_INCREASE')}")
    if given("BUDGET") or Path(DEFAULT_BUDGET).exists():
        words.append(f"--budget={given('BUDGET') or DEFAULT_BUDGET}")
    words += [f"--prepare={line}" for line in given("PREPARE").splitlines() if line.strip()]
    try:
        return words + shlex.split(given("ARGS"))
    except ValueError as error:
        raise Refusal(f"the input `args` cannot be split into words: {error}") from error


def measure() -> int:
    """Write the report and the status. The last step fails the job, once it has commented."""
    # The runner obeys `::` lines in a log, and the log will hold others' text.
    pause = secrets.token_hex(16)
    print(f"::stop-commands::{pause}", flush=True)
    text, status, why = "", 2, "see the job's log"
    try:
        commit = base()
        command = [str(prefix() / "bin/context-tare"), *flags(commit)]
        done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
        if done.stdout:
            title, _, rest = done.stdout.decode(errors="replace").partition("\n")
            text, status = f"{title}\n{removed_budget(commit)}{rest}", done.returncode
    except Refusal as refusal:
        print(f"context-tare: {refusal}", file=sys.stderr, flush=True)
        why = str(refusal)
    print(f"{text}\n::{pause}::")
    text = text or NO_REPORT.format(why)
    report_file().write_text(text, encoding="utf-8")
    append("GITHUB_STEP_SUMMARY", text)
    append("GITHUB_OUTPUT", f"status={status if status in (0, 1) else 2}\n")
    return 0


def ask_github(method: str, path: str, body: str | None = None) -> bytes:
    request = urllib.request.Request(
        f"{os.environ['GITHUB_API_URL']}/{path}",
        method=method,
        data=None if body is None else json.dumps({"body": body}).encode(),
        headers={"Accept": "application/vnd.github+json", "Content-Type": "application/json"},
    )
    request.add_unredirected_header("Authorization", f"Bearer {given('TOKEN')}")
    with urllib.request.urlopen(request, timeout=30) as answer:
        return bytes(answer.read())


def own_author() -> Json:
    """What is known of the author of our comments. Anyone can copy our mark into one of theirs."""
    try:
        return {"login": json.loads(ask_github("GET", "user"))["login"]}
    except urllib.error.HTTPError:
        # Only a person's token may ask who it is. A job's own token comments as a bot.
        return {"type": "Bot"}
    except NO_ANSWER:
        return {}


def our_comment(issues: str, number: int, mark: str) -> int | None:
    author, page = own_author(), 1
    while True:
        path = f"{issues}/{number}/comments?per_page={COMMENTS_A_PAGE}&page={page}"
        found = json.loads(ask_github("GET", path))
        for comment in found:
            # A reply that quotes ours has `> ` before each line.
            has_mark = comment["body"].rstrip().endswith(f"\n{mark}")
            if has_mark and author.items() <= (comment["user"] or {}).items():
                return int(comment["id"])
        if len(found) < COMMENTS_A_PAGE:
            return None
        page += 1


def comment(number: int) -> None:
    # Each job, and each folder that it measures, has a comment of its own.
    place = os.environ.get("GITHUB_JOB", "") + given("WORKING_DIRECTORY")
    mark = f"<!-- context-tare {hashlib.sha256(place.encode()).hexdigest()[:8]} -->"
    body = f"{report_file().read_text(encoding='utf-8')}\n{mark}"
    issues = f"repos/{os.environ['GITHUB_REPOSITORY']}/issues"
    if earlier := our_comment(issues, number, mark):
        ask_github("PATCH", f"{issues}/comments/{earlier}", body)
    else:
        ask_github("POST", f"{issues}/{number}/comments", body)


def report() -> int:
    request = event().get("pull_request")
    if request and given("COMMENT") == "true" and given("TOKEN"):
        try:
            comment(int(request["number"]))
        except NO_ANSWER as error:
            # A fork's token cannot write. The summary has the report, and the status stands.
            why = error.code if isinstance(error, urllib.error.HTTPError) else "no usable answer"
            print(f"::notice::GitHub took no comment ({why}). The report is in the job's summary.")
    return {"0": 0, "1": 1}.get(os.environ.get("STATUS", ""), 2)


if __name__ == "__main__":
    steps = {"measure": measure, "report": report}
    if len(sys.argv) != 2 or sys.argv[1] not in steps:
        sys.exit(__doc__)
    sys.exit(steps[sys.argv[1]]())
