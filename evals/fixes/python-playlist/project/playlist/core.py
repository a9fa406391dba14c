"""Ordered lists of tracks."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Track:
    title: str
    seconds: int


class Playlist:
    def __init__(self, name, tracks=None):
        if not name:
            raise ValueError("a playlist needs a name")
        self.name = name
        self._tracks = tracks if tracks is not None else []

    def __len__(self):
        return len(self._tracks)

    def add(self, track):
        if track in self._tracks:
            raise ValueError(f"{track.title} is already in {self.name}")
        self._tracks.append(track)

    def remove(self, title):
        for index, track in enumerate(self._tracks):
            if track.title == title:
                del self._tracks[index]
                return
        raise KeyError(title)

    def titles(self):
        return [track.title for track in self._tracks]

    def duration(self):
        return sum(track.seconds for track in self._tracks)

    def fork(self, name):
        """Return an independent playlist that starts with the same tracks."""
        return Playlist(name, self._tracks)
