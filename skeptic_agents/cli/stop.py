from pathlib import Path


def stop() -> int:
    """Disarm the hook, and give up the started task."""
    from skeptic_agents.hosts import relay, task

    relay.refuse_inside_wrap("stop")
    was_armed = task.stop(Path.cwd())
    print("Disarmed. `skeptic status` shows the last verdict." if was_armed else "No task is started.")
    return 0
