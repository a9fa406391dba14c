// Package duration reads and writes spans of time such as "1w2d".
package duration

import (
	"fmt"
	"regexp"
	"strconv"
	"time"
)

var term = regexp.MustCompile(`^(\d+)([a-z]+)`)

// Parse adds up the terms of a span.
func Parse(text string) (time.Duration, error) {
	var total time.Duration
	for rest := text; ; {
		match := term.FindStringSubmatch(rest)
		if match == nil {
			return 0, fmt.Errorf("not a duration: %q", text)
		}
		count, err := strconv.Atoi(match[1])
		length, known := lengthOf(match[2])
		if err != nil || !known {
			return 0, fmt.Errorf("bad term %q in %q", match[0], text)
		}
		total += time.Duration(count) * length
		if rest = rest[len(match[0]):]; rest == "" {
			return total, nil
		}
	}
}
