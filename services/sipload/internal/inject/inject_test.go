package inject

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func load(t *testing.T, text string) *File {
	path := filepath.Join(t.TempDir(), "users.csv")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	f, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestFields(t *testing.T) {
	for _, tt := range []struct {
		text        string
		user, field int
		want        string // for calls 1 to 4
	}{
		{"SEQUENTIAL\na;1\n# note\nb; 2\nc\n", 0, 1, "1| 2||1"},
		{"\uFEFFSEQUENTIAL;;\r\na;1\r\nb;2\r\n", 0, 1, "1|2|1|2"},
		{"SEQUENTIAL\na\n\nb\n", 0, 0, "a|a|a|a"},
		{"USER\na\nb", 2, 0, "b|b|b|b"},
		{"SEQUENTIAL,PRINTF=3,PRINTFOFFSET=100,PRINTFMULTIPLE=2\nu%04d%%%s", 0, 0, "u0100%%s|u0102%%s|u0104%%s|u0100%%s"},
	} {
		f := load(t, tt.text)
		var got []string
		for call := range 4 {
			got = append(got, string(f.AppendField(nil, f.Row(call+1, tt.user), tt.field)))
		}
		if strings.Join(got, "|") != tt.want {
			t.Errorf("%q: got %q, want %q", tt.text, got, tt.want)
		}
	}
}

func TestRandomRowsAreSteadyAndSpread(t *testing.T) {
	f, seen := load(t, "RANDOM\na\nb\nc\n"), make(map[int]bool)
	for call := range 1000 {
		row := f.Row(call, 0)
		if seen[row] = true; f.Row(call, 0) != row {
			t.Fatal("a call's row changed")
		}
	}
	if len(seen) != 3 {
		t.Errorf("rows used: %v", seen)
	}
}

func TestWarnings(t *testing.T) {
	f := load(t, "SEQUENTIAL\na,b\n \nc\n")
	f.Need(1)
	if w := f.Warnings(); len(w) != 2 || !strings.Contains(w[0], "the 1 rows after it") || !strings.Contains(w[1], "[field1] is always empty") {
		t.Errorf("%q", w)
	}
}

func TestErrorsGiveTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"a;b\n":                    "f.csv:1: the first line must say",
		"SEQUENTIAL\n\na\n":        "f.csv:2: no rows",
		"SEQUENTIAL,PRINTF=x\na\n": "f.csv:1: PRINTF=X",
	} {
		if _, err := Parse("f.csv", text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestFindTellsNamesakesApart(t *testing.T) {
	files := Files{{Path: "a/u.csv"}, {Path: "./b/u.csv"}, {Path: "c/v.csv"}}
	for name, want := range map[string]*File{"": files[0], "a/u.csv": files[0], "b/u.csv": files[1], "v.csv": files[2], "u.csv": nil, "w.csv": nil} {
		if got, err := files.Find(name); got != want || (err == nil) != (want != nil) {
			t.Errorf("%q: got %v, %v", name, got, err)
		}
	}
}
