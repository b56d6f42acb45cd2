"""A stand-in for GitHub: local repositories, events in its documented form, and a runner for a workflow's steps."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml
from support import write

REPOSITORY = "organisers/board"
INSTALL = "git+https://example.org/kit@v1"

# `gh` answers the two calls that the workflow may make, and `pip` takes only the kit that the rules name.
TOOLS = {
    "evalkit": f'exec "{sys.executable}" -m evalkit "$@"',
    "python": f'exec "{sys.executable}" "$@"',
    "pip": f'test "$*" = "install {INSTALL}"',
    "gh": f"""case "$*" in
        "api repos/{REPOSITORY}/actions/runs/$GITHUB_RUN_ID --jq .created_at") echo "$RUN_CREATED_AT" ;;
        "pr close "*) echo "$*" > "$RUNNER_TEMP/closed" ;;
        *) exit 1 ;;
    esac""",
}


def git(folder, *arguments):
    who = ["-c", "user.name=Someone", "-c", "user.email=someone@example.org", "-c", "commit.gpgsign=false"]
    done = subprocess.run(["git", "-C", folder, *who, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def commit(folder):
    git(folder, "add", "--all", "--force")
    git(folder, "commit", "--quiet", "--message", "A change")


class Hub:
    """Hosts board/ and the private folder. Every pull request has a fork of its own."""

    def __init__(self, private):
        self.root = Path("hub").resolve()
        self.board = self.root / REPOSITORY
        self.number = 0
        shutil.copytree(private, self.root / "organisers/gold")
        for folder in ("board", self.root / "organisers/gold"):
            git(folder, "init", "--quiet", "--initial-branch", "main")
            commit(folder)
        git(".", "clone", "--quiet", "--bare", "board", self.board)
        for name, script in TOOLS.items():
            write(self.root / "bin" / name, f"#!/bin/sh\n{script}\n").chmod(0o755)

    def fork(self):
        shutil.rmtree("fork", ignore_errors=True)
        git(".", "clone", "--quiet", self.board, "fork")

    def pull(self):
        git("board", "pull", "--quiet", self.board, "main")

    def pull_request(self, account, time, *, opened=None, sender=None):
        """Offer fork/ as it is, and run the workflow. With `opened`, this is a push to an older pull request."""
        commit("fork")
        self.number += 1
        git("fork", "push", "--quiet", self.board, f"HEAD:refs/pull/{self.number}/head")
        event = {
            "action": "synchronize" if opened else "opened",
            "number": self.number,
            "pull_request": {
                "number": self.number,
                "created_at": opened or time,
                "updated_at": "2031-01-01T00:00:00Z",  # someone has commented since
                "user": {"login": account},
                "head": {"ref": "main", "sha": git("fork", "rev-parse", "HEAD"), "repo": {"fork": True}},
                "base": {"ref": "main", "sha": git(self.board, "rev-parse", "main")},
            },
            "repository": {"full_name": REPOSITORY, "default_branch": "main"},
            "sender": {"login": sender or account},
        }
        return self._run("receive.yml", {"github": {"event": event, "token": "a token"}}, time)

    def publish(self):
        """Returns the site's standings."""
        context = {"github": {"ref": "main", "event": {}}, "vars": {"GOLD_REPOSITORY": "organisers/gold"}}
        failure = self._run("leaderboard.yml", context | {"secrets": {"GOLD_TOKEN": "a secret"}}, "")
        assert failure is None, failure
        return json.loads((self.root / "work/site/results.json").read_text())

    def _run(self, workflow, context, created_at):
        """Run the default branch's copy of a workflow. Returns the output of the step that fails, if one does."""
        (job,) = yaml.safe_load(git(self.board, "show", f"main:.github/workflows/{workflow}"))["jobs"].values()
        work, temporary = self.root / "work", self.root / "temporary"
        for folder in (work, temporary):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
        runner = {name: value for name, value in os.environ.items() if name != "EVALKIT_TASKS"} | {
            "PATH": f"{self.root / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "GITHUB_EVENT_PATH": str(write(temporary / "event.json", json.dumps(context["github"]["event"]))),
            "GITHUB_ENV": str(write(temporary / "env", "")),
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_RUN_ID": str(self.number),
            "RUNNER_TEMP": str(temporary),
            "RUN_CREATED_AT": created_at,
        }
        for step in job["steps"]:
            if step.get("uses", "").startswith("actions/checkout@"):
                self._check_out(filled(step["with"], context), work)
            elif "run" in step:
                assert "${{" not in step["run"]  # nothing of an event is ever pasted into a script
                runner |= dict(line.split("=", 1) for line in (temporary / "env").read_text().splitlines())
                environment = runner | filled(job.get("env", {}) | step.get("env", {}), context)
                command = ["bash", "-e", "-c", step["run"]]
                done = subprocess.run(command, cwd=work, env=environment, capture_output=True, text=True)
                assert "Traceback" not in done.stderr, done.stderr
                if done.returncode:
                    return done.stdout + done.stderr
        return None

    def _check_out(self, options, work):
        source = self.root / options.get("repository", REPOSITORY)
        branch = options.get("ref", "main")
        git(work, "clone", "--quiet", "--no-local", "--branch", branch, source, options.get("path", "."))


def filled(values, context):
    """With each expression replaced. One that the event's context lacks is an error."""

    def look_up(expression):
        value = context
        for name in expression[1].split("."):
            value = value[name]
        return str(value)

    return {name: re.sub(r"\$\{\{ (\S+) \}\}", look_up, str(value)) for name, value in values.items()}
