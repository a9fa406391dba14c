package duration

import (
	"fmt"
	"time"
)

// Format writes a span with the longest units that fit.
func Format(span time.Duration) string {
	text := ""
	for _, u := range units {
		if count := span / u.length; count > 0 {
			text += fmt.Sprintf("%d%s", count, u.suffix)
			span -= count * u.length
		}
	}
	if text == "" {
		return "0s"
	}
	return text
}
