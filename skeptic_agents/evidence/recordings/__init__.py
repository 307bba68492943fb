"""Evidence that can be watched: terminal sessions that the harness records, and videos that it decodes."""

from skeptic_agents.evidence.recordings.recording import Recording
from skeptic_agents.evidence.recordings.terminal import record_terminal
from skeptic_agents.evidence.recordings.videos import collect_videos, given_video

__all__ = ["Recording", "collect_videos", "given_video", "record_terminal"]
