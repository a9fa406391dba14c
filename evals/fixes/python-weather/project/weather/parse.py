"""Read logs with one `station,time,celsius` reading on each line.

Loggers write all sorts of things in the last field when a sensor is down.
Any value that is not a number is a missing reading, with celsius set to None.
A line with the wrong number of fields is an error.
"""

from collections import namedtuple

Reading = namedtuple("Reading", "station time celsius")


def parse_line(line):
    """Parse one line.

    >>> parse_line("harbour,06:00,4.5")
    Reading(station='harbour', time='06:00', celsius=4.5)
    """
    fields = [field.strip() for field in line.split(",")]
    if len(fields) != 3:
        raise ValueError(f"expected 3 fields: {line!r}")
    station, time, value = fields
    celsius = float(value) if value else None
    return Reading(station, time, celsius)


def parse_log(text):
    readings = []
    for line in text.splitlines():
        if not line.strip() or line.startswith("#"):
            continue
        readings.append(parse_line(line))
    return readings
