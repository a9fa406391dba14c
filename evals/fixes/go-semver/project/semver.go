// Package semver parses and orders semantic versions.
package semver

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// Version is a semantic version without build metadata.
type Version struct {
	Major, Minor, Patch int
	Pre                 string
}

// Parse reads a version such as 1.4.0 or v2.0.0-rc.1.
func Parse(text string) (Version, error) {
	core, pre, _ := strings.Cut(strings.TrimPrefix(text, "v"), "-")
	fields := strings.Split(core, ".")
	if len(fields) != 3 {
		return Version{}, fmt.Errorf("semver: %q needs three numbers", text)
	}
	var numbers [3]int
	for i, field := range fields {
		n, err := strconv.Atoi(field)
		if err != nil {
			return Version{}, fmt.Errorf("semver: %q: %w", text, err)
		}
		numbers[i] = n
	}
	return Version{numbers[0], numbers[1], numbers[2], pre}, nil
}

// Compare returns -1, 0 or 1 by the precedence rules of SemVer 2.0.0.
func Compare(a, b Version) int {
	if c := cmp.Compare(a.Major, b.Major); c != 0 {
		return c
	}
	if c := cmp.Compare(a.Minor, b.Minor); c != 0 {
		return c
	}
	if c := cmp.Compare(a.Patch, b.Patch); c != 0 {
		return c
	}
	return comparePre(a.Pre, b.Pre)
}

func comparePre(a, b string) int {
	switch {
	case a == b:
		return 0
	case a == "":
		return 1
	case b == "":
		return -1
	}
	return strings.Compare(a, b)
}
