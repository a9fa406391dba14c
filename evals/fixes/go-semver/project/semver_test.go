package semver

import "testing"

func mustParse(t *testing.T, text string) Version {
	t.Helper()
	v, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestParse(t *testing.T) {
	want := Version{2, 0, 1, "rc.1"}
	if got := mustParse(t, "v2.0.1-rc.1"); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestParseRejectsShortVersion(t *testing.T) {
	if _, err := Parse("1.2"); err == nil {
		t.Error("want an error")
	}
}

func TestCompare(t *testing.T) {
	cases := []struct {
		name, a, b string
		want       int
	}{
		{"equal", "1.2.3", "1.2.3", 0},
		{"minor is numeric", "1.10.0", "1.9.0", 1},
		{"release after prerelease", "1.0.0", "1.0.0-rc.1", 1},
		{"words by alphabet", "1.0.0-alpha", "1.0.0-beta", -1},
		{"numbers by value", "1.0.0-beta.2", "1.0.0-beta.11", -1},
		{"tenth candidate", "3.1.0-rc.10", "3.1.0-rc.9", 1},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			if got := Compare(mustParse(t, c.a), mustParse(t, c.b)); got != c.want {
				t.Errorf("Compare(%s, %s) = %d, want %d", c.a, c.b, got, c.want)
			}
		})
	}
}
