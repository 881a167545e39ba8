package rotate

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hone/hone/services/tcpwatch/internal/format"
)

type log chan string

func (l log) Put(_ time.Time, file []byte, rows int) { l <- fmt.Sprintf("%d %q", rows, file) }
func (l log) Reject(rows int, cause error)           { l <- fmt.Sprint(rows, cause) }

func TestRotation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		csv, _ := format.New("csv", "tag")
		files := make(log, 9)
		r := New(csv, Limits{Bytes: len("tag\na\nb\n"), Age: time.Minute}, files)
		expect := func(when, want string, waiting int64) {
			t.Helper()
			synctest.Wait()
			got := ""
			for len(files) > 0 {
				got += <-files
			}
			if got != want || r.Rows() != waiting {
				t.Errorf("%s: got %s, with %d rows waiting", when, got, r.Rows())
			}
		}
		for _, row := range []string{"a\n", "b\n", "c\n"} {
			time.Sleep(20 * time.Second)
			r.Put(time.Time{}, []byte(row), 1)
		}
		expect("by size", `2 "tag\na\nb\n"`, 1)
		time.Sleep(59 * time.Second)
		expect("before its time", "", 1)
		time.Sleep(time.Second)
		expect("by time", `1 "tag\nc\n"`, 0)
		r.Flush(time.Time{})
		expect("with no rows", "", 0)
	})
}
