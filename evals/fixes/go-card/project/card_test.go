package card

import (
	"errors"
	"os"
	"strings"
	"testing"
)

func TestParseIgnoresSeparators(t *testing.T) {
	n, err := Parse("4111 1111-1111 1111")
	if err != nil || n != "4111111111111111" {
		t.Errorf("got %q, %v", n, err)
	}
}

func TestParseRejectsLetters(t *testing.T) {
	if _, err := Parse("4111 1111 abcd 1111"); !errors.Is(err, ErrFormat) {
		t.Errorf("got %v, want ErrFormat", err)
	}
}

func TestParseRejectsShortNumber(t *testing.T) {
	if _, err := Parse("4111"); !errors.Is(err, ErrFormat) {
		t.Errorf("got %v, want ErrFormat", err)
	}
}

func TestSampleNumbersAreValid(t *testing.T) {
	data, err := os.ReadFile("testdata/samples.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, sample := range strings.Fields(string(data)) {
		if _, err := Parse(sample); err != nil {
			t.Errorf("Parse(%s): %v", sample, err)
		}
	}
}

func TestMasked(t *testing.T) {
	if got := Number("5555555555554444").Masked(); got != "************4444" {
		t.Errorf("got %s", got)
	}
}
