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
		{"SEQUENTIAL\n;\na;\n\n# end\n", 0, 0, "|a||a"},
		{"SEQUENTIAL,\n\"Ann\";1\n\"Bob, Jr\" <sip:b>;2\n", 0, 0, `"Ann"|"Bob, Jr" <sip:b>|"Ann"|"Bob, Jr" <sip:b>`},
		{"SEQUENTIAL\nPCMU,PCMA;\n", 0, 0, "PCMU,PCMA|PCMU,PCMA|PCMU,PCMA|PCMU,PCMA"},
		{"SEQUENTIAL;\n\"a;b\";1\n\"\"\"c\"\"\";2\n", 0, 0, `a;b|"c"|a;b|"c"`},
		{"\"SEQUENTIAL,PRINTF=2\",\nx,u%d\n", 0, 1, "u0|u1|u0|u1"},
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

func TestSpreadsheetsReadLikeACleanFile(t *testing.T) {
	for how, text := range map[string]string{
		"padded":       "SEQUENTIAL;\nann;1\nbob;2\n",
		"quoted":       "\"SEQUENTIAL\"\n\"# who\"\n\"ann\";\"1\"\n\"bob\";2\n",
		"commas":       "SEQUENTIAL,\nann,1\nbob,2\n",
		"tabs":         "SEQUENTIAL\t\r\nann\t1\r\n\t\r\nbob\t2\r\n",
		"empty row":    "SEQUENTIAL\nann;1\n;\nbob;2\n;\n",
		"empty column": "\"SEQUENTIAL\",\"\",\"\"\n\"ann\",\"1\",\"\"\n\"\",\"\",\"\"\n\"bob\",\"2\",\"\"\n",
	} {
		f := load(t, text)
		var got []byte
		for row := range f.Len() {
			got = append(f.AppendField(append(f.AppendField(got, row, 0), '='), row, 1), ' ')
		}
		if string(got) != "ann=1 bob=2 " {
			t.Errorf("%s: got %q", how, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("\"SEQUENTIAL,PRINTF=2\",\n\"a;%d\",1\n,\n")
	f.Add("RANDOM\n\"a\"\"\";b\n\n#\n")
	f.Fuzz(func(t *testing.T, text string) {
		if file, err := Parse("f.csv", text); err == nil && strings.Contains(string(file.AppendField(nil, file.Row(1, 1), 1)), "\n") {
			t.Error("a field holds a line end")
		}
	})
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
	f := load(t, "SEQUENTIAL\na,b\nc\n")
	f.Need(1)
	if w := f.Warnings(); len(w) != 1 || !strings.Contains(w[0], "[field1] is always empty") {
		t.Errorf("%q", w)
	}
}

func TestErrorsGiveTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"a;b\n":                       "f.csv:1: the first line must say",
		"SEQUENTIAL\n\na\n":           "f.csv:2: this line is empty",
		"SEQUENTIAL;\n;\n":            "f.csv:2: the file has no rows",
		"SEQUENTIAL\n# c\na,1\nb,2\n": `f.csv:3: every row has ","`,
		"SEQUENTIAL;\n1;\"a\nb\"\n":   "f.csv:2: the quotes",
		"SEQUENTIAL\na\t1\n":          `f.csv:2: every row has "\t"`,
		"SEQUENTIAL\n\"a\";\"1\"\n":   "f.csv:2: every field is in quotes",
		"SEQUENTIAL,\n1,\"a\nb\",2\n": "f.csv:2: the quotes",
		"SEQUENTIAL,PRINTF=x\na\n":    "f.csv:1: PRINTF=X",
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
