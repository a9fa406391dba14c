"""Turn a log into a table."""

from weather.parse import parse_log


def temperatures(text):
    r"""Group the known temperatures of a log by station.

    >>> temperatures("ridge,06:00,-2\nridge,09:00,n/a")
    {'ridge': [-2.0]}
    """
    groups = {}
    for reading in parse_log(text):
        if reading.celsius is not None:
            groups.setdefault(reading.station, []).append(reading.celsius)
    return groups


def render(text):
    lines = ["station    n    min    max"]
    for station, values in sorted(temperatures(text).items()):
        lines.append(f"{station:<9}{len(values):>3}{min(values):>7.1f}{max(values):>7.1f}")
    return "\n".join(lines) + "\n"
