package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"google.golang.org/protobuf/encoding/prototext"

	"github.com/hone/hone/services/internal/testpeer"
	"github.com/hone/hone/services/tcpwatch/internal/format"
	"github.com/hone/hone/services/tcpwatch/internal/hold"
	"github.com/hone/hone/services/tcpwatch/internal/record"
	"github.com/hone/hone/services/tcpwatch/internal/record/recordtest"
	"github.com/hone/hone/services/tcpwatch/internal/sandbox"
)

var kills = flag.Int("kills", 2, "how often TestKillsLeaveFilesThatLoad kills tcpwatch, for each format and destination")

func duckDB(t *testing.T, query string) string {
	t.Helper()
	out, err := exec.Command(testpeer.Program(t, "duckdb"), "-init", os.DevNull, "-csv", "-noheader",
		"-c", "SET autoinstall_known_extensions = false; "+query).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		t.Fatalf("%s: %s", query, exit.Stderr)
	}
	return strings.TrimSpace(string(must(out, err)))
}

func TestDuckDBReadsParquet(t *testing.T) {
	ns := sandbox.New(t, "red")
	ns.Hold(t, hold.Load{Sockets: 600, Distinct: true})
	ns.Hold(t, hold.Load{Sockets: 10, IPv6: true})
	sockets, folder, bucket := filepath.Join(t.TempDir(), "ss"), t.TempDir(), t.TempDir()
	must(0, os.WriteFile(sockets, []byte(strings.Join(viewOfSS(t, ns), "\n")), 0o600))
	store := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		must(0, os.WriteFile(filepath.Join(bucket, path.Base(r.URL.Path)), must(io.ReadAll(r.Body)), 0o600))
	}))
	defer store.Close()

	const flags = once + "-netns red -label é\"😀 -destTimeout 10m "
	start(t, flags+"-rotateBytes 100000 -dest dir:"+folder).exits(0)
	start(t, flags+"-dest s3://rows -s3Endpoint "+store.URL, "env", "AWS_ACCESS_KEY_ID=id", "AWS_SECRET_ACCESS_KEY=key").exits(0)
	for dir, several := range map[string]bool{folder: true, bucket: false} {
		got := duckDB(t, fmt.Sprintf(`
			CREATE MACRO endpoint(ip, port) AS if(ip LIKE '%%:%%', '[' || ip || ']', ip) || ':' || port;
			SELECT count(*), count(DISTINCT line), count(DISTINCT path) > 1, any_value(typeof(timestamp_ns)) LIKE 'TIMESTAMP%%',
				abs(epoch(max(timestamp_ns)) - %d) < 3600, max(tcp_info_max_pacing_rate), min(tcp_info_bytes_received),
				min(inet_diag_msg_state), min(label) = 'é"😀'
			FROM read_parquet('%s/*', filename = 'path') LEFT JOIN read_csv('%s', columns = {line: text}, header = false, delim = '|') ON line = concat_ws(' ', netns,
				endpoint(inet_diag_msg_socket_source, inet_diag_msg_socket_source_port),
				endpoint(inet_diag_msg_socket_destination, inet_diag_msg_socket_destination_port))`, time.Now().Unix(), dir, sockets))
		if want := fmt.Sprintf("610,610,%v,true,true,18446744073709551615,1,ESTABLISHED,true", several); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

// load reads a file with a parser that is not ours, and fails unless it is whole.
func load(t *testing.T, marshal string, data []byte) {
	t.Helper()
	switch marshal {
	case format.ProtobufList:
		recordtest.Envelopes(t, data)
	case format.Parquet:
		must(parquet.OpenFile(bytes.NewReader(data), int64(len(data))))
	case "csv", "tsv":
		r := csv.NewReader(bytes.NewReader(data))
		r.Comma = map[string]rune{"csv": ',', "tsv": '\t'}[marshal]
		for i, row := range must(r.ReadAll()) {
			if (row[0] == "schemaVersion") != (i == 0) {
				t.Fatalf("row %d begins with %s", i, row[0])
			}
		}
	default:
		for line := range bytes.Lines(data) {
			valid := json.Valid(line) ||
				marshal == "protoText" && prototext.Unmarshal(line, new(record.Envelope)) == nil ||
				marshal == format.Table && len(bytes.Fields(line)) == 11
			if !valid || !bytes.HasSuffix(line, []byte("\n")) {
				t.Fatalf("got the line %.300q", line)
			}
		}
	}
}

// killWhileWriting kills tcpwatch as soon as what it writes to begins to grow, or just after.
func killWhileWriting(t *testing.T, flags string, size func() int64, random *rand.Rand) {
	before := size()
	p := start(t, "-promListen= -netns red -frequency 1ms "+flags)
	for deadline := time.Now().Add(3 * time.Minute); size() <= before; time.Sleep(50 * time.Microsecond) {
		if time.Now().After(deadline) {
			t.Fatal("nothing was written")
		}
	}
	time.Sleep(time.Duration(random.IntN(2)*random.IntN(3000)) * time.Microsecond)
	must(0, p.cmd.Process.Kill())
	p.exits(-1)
}

func TestKillsLeaveFilesThatLoad(t *testing.T) {
	if testing.Short() {
		t.Skip("starts many processes")
	}
	sandbox.New(t, "red").Hold(t, hold.Load{Sockets: 300})
	random := rand.New(rand.NewPCG(1, 2))
	for _, marshal := range format.Names {
		t.Run("dir/"+marshal, func(t *testing.T) {
			dir := t.TempDir()
			count := func() int64 { return int64(len(must(os.ReadDir(dir)))) }
			for range *kills {
				killWhileWriting(t, "-rotateEvery 1ms -dest dir:"+dir+" -marshal "+marshal, count, random)
			}
			for _, file := range must(os.ReadDir(dir)) {
				load(t, marshal, must(os.ReadFile(filepath.Join(dir, file.Name()))))
			}
		})
		if marshal == format.Parquet {
			continue
		}
		t.Run("file/"+marshal, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "rows")
			flags, size := "-dest file:"+path+" -marshal "+marshal, func() int64 { return must(os.Stat(path)).Size() }
			must(0, os.WriteFile(path, nil, 0o600))
			for range *kills {
				killWhileWriting(t, flags, size, random)
			}
			must(0, os.Truncate(path, size()-20)) // in case no kill has torn a write
			start(t, once+"-netns red "+flags).exits(0)
			load(t, marshal, must(os.ReadFile(path)))
		})
	}
}
