"""A stand-in for Agent Orchestrator's `ao`, with the flags, output, limits and states of the real one.

The agent is the shell script $AO_FOLDER/NAME, where NAME is the session's. It runs in the session's worktree, with the
message on standard input. A session looks idle at first, then active, and only then does its work.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

FOLDER = Path(os.environ["AO_FOLDER"])


def parse():
    parser = argparse.ArgumentParser(prog="ao")
    commands = parser.add_subparsers(dest="command", required=True)
    spawn, send, session = (commands.add_parser(name) for name in ("spawn", "send", "session"))
    spawn.add_argument("--name", required=True)
    spawn.add_argument("--agent", "--harness", choices=["claude-code", "codex", "aider"])
    spawn.add_argument("--prompt", dest="text", default="")
    send.add_argument("--session", dest="id", required=True)
    send.add_argument("--message", dest="text", required=True)
    session.add_argument("action", choices=["get", "kill"])
    session.add_argument("id")
    session.add_argument("--json", action="store_true")
    return parser.parse_args()


def main(call):
    file = FOLDER / "sessions.json"
    sessions = json.loads(file.read_text()) if file.exists() else {}
    if len(getattr(call, "text", "").encode()) > 4096:
        sys.exit("Message is too long (MESSAGE_TOO_LONG)")
    if call.command == "spawn":
        if len(call.name) > 20:
            sys.exit("--name must be 20 characters or fewer")
        call.id = f"project-{len(sessions) + 1}"
        worktree = FOLDER / "worktrees" / "project" / call.id
        subprocess.run(["git", "worktree", "add", "-q", "-b", f"ao/{call.id}/root", worktree, "main"], check=True)
        sessions[call.id] = {"name": call.name, "worktree": str(worktree), "messages": [], "at": 0, "killed": False}
        print(f"spawned session {call.id} (idle) [prompt {len(call.text.encode())} B, system 900 B]")
    session = sessions[call.id]
    if call.command != "session":
        session["messages"].append(call.text)
        session["states"] = ["idle", "active", "work"]
    elif call.action == "kill":
        session["killed"] = True
        print(f"session {call.id} killed")
    else:
        print(json.dumps({"session": describe(call.id, session)}, indent=2))
    file.write_text(json.dumps(sessions))


def describe(id, session):
    state = session["states"].pop(0) if len(session["states"]) > 1 else session["states"][0]
    if state == "work":
        script, message = FOLDER / session["name"], session["messages"][-1]
        done = subprocess.run(["bash", script], cwd=session["worktree"], input=message, text=True, capture_output=True)
        state = done.stdout.strip() or "idle"
        session.update(states=[state], at=session["at"] + 1)
    at = f"2026-01-01T00:00:{session['at']:02}Z"
    return {
        "id": id,
        "projectId": "project",
        "kind": "worker",
        "displayName": session["name"],
        "activity": {"state": state, "lastActivityAt": at},
        "isTerminated": session["killed"],
        "createdAt": "2026-01-01T00:00:00Z",
        "updatedAt": at,
        "status": {"active": "working", "blocked": "needs_input", "waiting_input": "needs_input"}.get(state, state),
    }


if __name__ == "__main__":
    main(parse())
