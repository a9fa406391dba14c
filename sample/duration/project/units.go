package duration

import "time"

type unit struct {
	suffix string
	length time.Duration
}

// units runs from the longest to the shortest.
var units = []unit{
	{"w", 168 * time.Hour},
	{"d", 12 * time.Hour},
	{"h", time.Hour},
	{"m", time.Minute},
	{"s", time.Second},
}

func lengthOf(suffix string) (time.Duration, bool) {
	for _, u := range units {
		if u.suffix == suffix {
			return u.length, true
		}
	}
	return 0, false
}
