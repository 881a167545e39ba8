package shapes

import (
	"bufio"
	"database/sql"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
)

func get(url string) error {
	_, err := http.Get(url) // @fetch/0 calls net/http.Get net/http.(*Client).Get @retry/0 calls net/http.Get net/http.(*Client).Get @chunks/0 calls net/http.Get net/http.(*Client).Get @worker/0 calls net/http.Get net/http.(*Client).Get
	return err
}

func FetchAll(urls []string) {
	for _, url := range urls {
		_ = get(url) // @fetch/1 want round-trips
	}
}

func ask(conn net.Conn, request []byte) {
	_, _ = conn.Write(request) // @ask/0 calls net.(*conn).Write syscall.Syscall
	_, _ = conn.Read(request)  // @reply/0 calls net.(*conn).Read syscall.Syscall
}

func Bits(conn net.Conn) {
	for bit := range 288 {
		ask(conn, []byte{byte(bit)}) // @ask/1 @reply/1 want round-trips
	}
}

func Children(db *sql.DB, parents *sql.Rows) {
	for parents.Next() {
		db.QueryRow("select 1") // @children/0 calls database/sql.(*DB).QueryRow want round-trips
	}
}

func line(f *os.File, n int) {
	fmt.Fprintln(f, n) // @print/0 calls fmt.Fprintln os.(*File).Write syscall.Syscall
}

func Print(f *os.File, ns []int) {
	for _, n := range ns {
		line(f, n) // @print/1 want syscalls
	}
}

func Stream(conn net.Conn, rows []Row) {
	for _, r := range rows {
		_, _ = conn.Write([]byte(r.Name)) // @stream/0 calls net.(*conn).Write syscall.Syscall want syscalls
	}
}

func FlushEach(w *bufio.Writer, rows []Row) {
	for range rows {
		_ = w.Flush() // @flush/0 calls bufio.(*Writer).Flush os.(*File).Write syscall.Syscall want syscalls
	}
}

// The look-alikes.

func Retry(url string) {
	for range 5 {
		if err := get(url); err == nil { // @retry/1
			return
		}
	}
}

func Chunks(urls []string) {
	for chunk := range slices.Chunk(urls, 100) {
		_ = get(chunk[0]) // @chunks/1
	}
}

func Worker(urls chan string) {
	for url := range urls {
		_ = get(url) // @worker/1
	}
}

func Buffered(w *bufio.Writer, rows []Row) {
	for _, r := range rows {
		_, _ = w.WriteString(r.Name) // @buffered/0 calls bufio.(*Writer).WriteString bufio.(*Writer).Flush os.(*File).Write syscall.Syscall
	}
}
