from playlist.core import Playlist, Track

__all__ = ["Playlist", "Track"]
