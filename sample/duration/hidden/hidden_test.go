package duration

import (
	"testing"
	"time"
)

func TestEveryUnit(t *testing.T) {
	seconds := map[string]time.Duration{"1s": 1, "1m": 60, "1h": 3600, "1d": 86400, "1w": 604800}
	for text, want := range seconds {
		if got, err := Parse(text); err != nil || got != want*time.Second {
			t.Errorf("Parse(%s) = %v, %v", text, got, err)
		}
	}
}

func TestDaysInCombination(t *testing.T) {
	if got, _ := Parse("1w3d5h"); got != 245*time.Hour {
		t.Errorf("Parse(1w3d5h) = %v", got)
	}
}

func TestFormatUsesTheSameDay(t *testing.T) {
	if got := Format(36 * time.Hour); got != "1d12h" {
		t.Errorf("Format(36h) = %q", got)
	}
}
