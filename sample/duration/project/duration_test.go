package duration

import (
	"testing"
	"time"
)

func TestParseDays(t *testing.T) {
	if got, _ := Parse("2d"); got != 48*time.Hour {
		t.Errorf("Parse(2d) = %v, want 48h", got)
	}
}

func TestParseRefusesJunk(t *testing.T) {
	for _, text := range []string{"soon", "3x", "1h!"} {
		t.Run(text, func(t *testing.T) {
			if _, err := Parse(text); err == nil {
				t.Error("no error")
			}
		})
	}
}

func TestFormat(t *testing.T) {
	if got := Format(90 * time.Minute); got != "1h30m" {
		t.Errorf("Format(90m) = %q", got)
	}
}
