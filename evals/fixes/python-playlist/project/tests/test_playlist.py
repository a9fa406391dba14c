import unittest

from playlist import Playlist, Track


class PlaylistTest(unittest.TestCase):
    def setUp(self):
        self.morning = Playlist("Morning")
        self.morning.add(Track("Dawn", 185))
        self.morning.add(Track("Kettle", 240))

    def test_keeps_order(self):
        self.assertEqual(self.morning.titles(), ["Dawn", "Kettle"])

    def test_duration(self):
        self.assertEqual(self.morning.duration(), 425)

    def test_rejects_duplicates(self):
        with self.assertRaises(ValueError):
            self.morning.add(Track("Dawn", 185))

    def test_remove_unknown_title(self):
        with self.assertRaises(KeyError):
            self.morning.remove("Dusk")

    def test_fork_starts_with_same_tracks(self):
        self.assertEqual(self.morning.fork("Copy").titles(), ["Dawn", "Kettle"])

    def test_adding_to_fork_leaves_original(self):
        fork = self.morning.fork("Commute")
        fork.add(Track("Platform", 200))
        self.assertEqual(self.morning.titles(), ["Dawn", "Kettle"])

    def test_removing_from_fork_leaves_original(self):
        fork = self.morning.fork("Short")
        fork.remove("Kettle")
        self.assertEqual(self.morning.duration(), 425)
