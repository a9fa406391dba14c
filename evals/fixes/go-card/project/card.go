// Package card checks and displays payment card numbers.
package card

import (
	"errors"
	"strings"
)

var (
	ErrFormat   = errors.New("card: a number has 12 to 19 digits")
	ErrChecksum = errors.New("card: check digit does not match")
)

// Number is a card number that has passed its checks.
type Number string

// Parse checks a number, which may be written with spaces or hyphens.
func Parse(text string) (Number, error) {
	digits := strings.NewReplacer(" ", "", "-", "").Replace(text)
	if len(digits) < 12 || len(digits) > 19 || strings.Trim(digits, "0123456789") != "" {
		return "", ErrFormat
	}
	if err := checkLuhn(digits); err != nil {
		return "", err
	}
	return Number(digits), nil
}

// checkLuhn verifies the check digit by the Luhn algorithm.
func checkLuhn(digits string) error {
	sum := 0
	for i := 0; i < len(digits); i++ {
		d := int(digits[i] - '0')
		if i%2 == 0 {
			d *= 2
			if d > 9 {
				d -= 9
			}
		}
		sum += d
	}
	if sum%10 != 0 {
		return ErrChecksum
	}
	return nil
}

// Masked hides all but the last four digits.
func (n Number) Masked() string {
	return strings.Repeat("*", len(n)-4) + string(n[len(n)-4:])
}
