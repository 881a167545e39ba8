package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hone/hone/services/internal/testpeer"
)

// realScenario is one of other people's files, listed in the corpus's SOURCES.tsv.
type realScenario struct {
	text      string
	sippLoads bool
	needs     []string
}

func readTSV(t *testing.T, path string) (rows [][]string) {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		rows = append(rows, strings.Split(strings.TrimSpace(line), "\t"))
	}
	return rows[1:]
}

func corpus(t *testing.T) map[string]realScenario {
	if testing.Short() {
		t.Skip("starts hundreds of processes")
	}
	dir := testpeer.Shared(t, "sipp-scenarios")
	files := make(map[string]realScenario)
	for _, row := range readTSV(t, filepath.Join(dir, "SOURCES.tsv")) {
		data, err := os.ReadFile(filepath.Join(dir, row[0]))
		if err != nil {
			t.Fatal(err)
		}
		files[row[0]] = realScenario{string(data), row[5] == "yes", strings.Fields(row[6])}
	}
	return files
}

var (
	injectionName = regexp.MustCompile(`file="([^"]+)"`)
	mediaName     = regexp.MustCompile(`(?:play_pcap_\w+|rtp_stream)="([^",]+)`)
)

// install writes the scenario and stand-ins for its inputs, and returns the flags that name them.
func (s realScenario) install(t *testing.T) []any {
	path := writeFile(t, "scenario.xml", s.text)
	args := []any{"-sf", path}
	put := func(name, text string) string {
		name = filepath.Join(filepath.Dir(path), name)
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		return name
	}
	for _, need := range s.needs {
		switch key, isKey := strings.CutPrefix(need, "-key:"); {
		case isKey:
			args = append(args, "-key", key, "some-"+key)
		case need == "-3pcc":
			args = append(args, "-3pcc", loopback+":9")
		case need == "media-file":
			for _, m := range mediaName.FindAllStringSubmatch(s.text, -1) {
				put(m[1], capture(3))
			}
		case need == "-inf":
			names := []string{"default.csv"}
			for _, m := range injectionName.FindAllStringSubmatch(s.text, -1) {
				names = append(names, m[1])
			}
			slices.Sort(names)
			for _, name := range slices.Compact(names) {
				args = append(args, "-inf", put(name, "SEQUENTIAL\n"+strings.Repeat("ann;b;example.test;4;five;six;seven\n", 9)))
			}
		}
	}
	return args
}

func TestRealScenariosLoad(t *testing.T) {
	t.Parallel()
	loaded := 0
	for name, s := range corpus(t) {
		if !s.sippLoads {
			continue
		}
		if p := sipload(t).start(t, s.install(t), loopback, "-m", 0); p.wait() != 0 {
			t.Errorf("%s\n%s", name, p)
		}
		loaded++
	}
	if loaded < 144 {
		t.Errorf("loaded %d files, want at least 144", loaded)
	}
}

var (
	longPause   = regexp.MustCompile(`milliseconds="\d{3,}"`)
	reachesOut  = regexp.MustCompile(`<(exec|setdest)\b`)
	sentMessage = regexp.MustCompile(`(?m)^UDP message sent \((\d+) bytes\):\n\n`)
	branchPID   = regexp.MustCompile(`z9hG4bK-\d+-`)
	randomAuth  = regexp.MustCompile(`cnonce="\w+"(.*)response="\w+"`)
)

// side is what one end of a call did.
type side struct {
	exit int
	sent []string
}

// exchange runs one call between two scenarios. Process ids are kept out of the messages,
// so that two runs on the same ports can be compared byte for byte.
func exchange(t *testing.T, tl tool, scenarios [2]realScenario, ports [4]int) (sides [2]side) {
	flags := func(i int) []any {
		s := scenarios[i]
		if reachesOut.MatchString(s.text) {
			t.Fatal("the scenario could reach beyond loopback")
		}
		s.text = strings.ReplaceAll(longPause.ReplaceAllString(s.text, `milliseconds="20"`), "[pid]", fmt.Sprint(7000+i))
		return []any{s.install(t), "-mp", ports[2+i], "-cid_str", "%u@%s", "-m", 1, "-r", 1000, "-nr", "-trace_msg"}
	}
	callee, addr := tl.serveOn(t, ports[1], "u1", flags(1))
	caller := tl.start(t, addr, "-p", ports[0], flags(0))
	for i, p := range []*process{caller, callee} {
		sides[i].exit = p.wait()
		log := p.file("*_messages.log")
		for _, m := range sentMessage.FindAllStringSubmatchIndex(log, -1) {
			size, _ := strconv.Atoi(log[m[2]:m[3]])
			message := branchPID.ReplaceAllString(log[m[1]:][:size], "z9hG4bK-")
			sides[i].sent = append(sides[i].sent, randomAuth.ReplaceAllString(message, "$1"))
		}
	}
	return sides
}

// In a few of the pairs a check fails on purpose, and both tools must say so.
func TestRealPairsSendWhatSIPpSends(t *testing.T) {
	t.Parallel()
	files, theirs := corpus(t), sipp(t)
	for _, pair := range readTSV(t, testdata("pairs.tsv")) {
		t.Run(filepath.Base(pair[0])+"+"+filepath.Base(pair[1]), func(t *testing.T) {
			t.Parallel()
			scenarios, ports := [2]realScenario{files[pair[0]], files[pair[1]]}, [4]int{freePort(t), freePort(t), freePort(t), freePort(t)}
			want, got := exchange(t, theirs, scenarios, ports), exchange(t, sipload(t), scenarios, ports)
			t.Logf("exit codes: %d and %d", want[0].exit, want[1].exit)
			for i := range want {
				if len(want[i].sent) == 0 || got[i].exit != want[i].exit || !slices.Equal(got[i].sent, want[i].sent) {
					t.Errorf("side %d exited with %d and sent\n%q\nSIPp exited with %d and sent\n%q", i, got[i].exit, got[i].sent, want[i].exit, want[i].sent)
				}
			}
		})
	}
}
