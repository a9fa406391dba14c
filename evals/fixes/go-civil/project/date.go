package civil

import (
	"errors"
	"fmt"
)

// ErrRange reports a date that does not exist.
var ErrRange = errors.New("date out of range")

// Date is a day without a time zone.
type Date struct{ Year, Month, Day int }

func (d Date) validate() error {
	if d.Month < 1 || d.Month > 12 {
		return fmt.Errorf("month %d: %w", d.Month, ErrRange)
	}
	if d.Day < 1 || d.Day > DaysIn(d.Year, d.Month) {
		return fmt.Errorf("day %d: %w", d.Day, ErrRange)
	}
	return nil
}

// Parse reads a YYYY-MM-DD date and checks that it exists.
func Parse(text string) (Date, error) {
	var d Date
	if _, err := fmt.Sscanf(text, "%d-%d-%d", &d.Year, &d.Month, &d.Day); err != nil {
		return Date{}, fmt.Errorf("parse %q: %w", text, err)
	}
	if err := d.validate(); err != nil {
		return Date{}, err
	}
	return d, nil
}
