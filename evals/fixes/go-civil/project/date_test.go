package civil

import (
	"errors"
	"testing"
)

func TestParse(t *testing.T) {
	got, err := Parse("2021-07-14")
	if err != nil || got != (Date{2021, 7, 14}) {
		t.Fatalf("got %v, %v", got, err)
	}
}

func TestParseGarbage(t *testing.T) {
	if _, err := Parse("yesterday"); err == nil {
		t.Fatal("want an error")
	}
}

func TestParseBadMonth(t *testing.T) {
	if _, err := Parse("2021-13-01"); !errors.Is(err, ErrRange) {
		t.Fatalf("got %v", err)
	}
}

func TestFebruary(t *testing.T) {
	for year, want := range map[int]int{2023: 28, 2024: 29, 1900: 28} {
		if got := DaysIn(year, 2); got != want {
			t.Errorf("%d: got %d, want %d", year, got, want)
		}
	}
}

func TestShortMonth(t *testing.T) {
	if got := DaysIn(2022, 4); got != 30 {
		t.Fatalf("got %d", got)
	}
}

func TestParseCenturyLeapDay(t *testing.T) {
	got, err := Parse("2000-02-29")
	if err != nil || got != (Date{2000, 2, 29}) {
		t.Fatalf("got %v, %v", got, err)
	}
}
