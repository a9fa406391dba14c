// Package civil handles dates in the Gregorian calendar.
package civil

func isLeap(year int) bool {
	return year%4 == 0 && year%100 != 0
}

// DaysIn returns the length of a month (1-12).
func DaysIn(year, month int) int {
	switch month {
	case 4, 6, 9, 11:
		return 30
	case 2:
		if isLeap(year) {
			return 29
		}
		return 28
	}
	return 31
}
