// Package shop is the source behind the profiles that the tests make up.
package shop

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"sync"
)

type Cart struct {
	mu    sync.Mutex
	count int64
	Items map[string]any
	done  chan int
}

func NewCart(name string) *Cart {
	if !regexp.MustCompile(`^\w+$`).MatchString(name) {
		return nil
	}
	return &Cart{}
}

func Valid(code string) bool {
	return regexp.MustCompile(`^\d+$`).MatchString(code)
}

func Matches(pattern, code string) bool {
	return regexp.MustCompile(pattern).MatchString(code)
}

func cartKey(id int) string { return fmt.Sprintf("cart:%d", id) }

func userKey(id int) string { return fmt.Sprintf("user:%d", id) }

func (c *Cart) Count() {
	c.mu.Lock() // for the counter
	c.count++
	c.mu.Unlock()
}

func (c *Cart) Save(w io.Writer) error {
	c.mu.Lock() // for the encoder
	defer c.mu.Unlock()
	return json.NewEncoder(w).Encode(c)
}

func Header(w io.Writer) {
	var head [8]byte
	_, _ = w.Write(head[:])
}

func Step(vars map[string]string) map[string]string {
	next := make(map[string]string)
	for name, value := range vars {
		next[name] = value
	}
	return next
}

func (c *Cart) Watch() {
	go c.report()
}

func (c *Cart) report() {
	c.done <- 1
}

func Carts(n int) (carts []*Cart) {
	for range n {
		carts = append(carts, &Cart{})
	}
	return carts
}

var onExit func()

func (c *Cart) Arm() {
	onExit = c.report
}

func Padded(head []byte) [4]byte {
	return [4]byte(append(head, 0, 0, 0, 0))
}

type Tally struct {
	mu sync.Mutex
	n  int
}

func (t *Tally) Add() {
	t.mu.Lock()
	t.n++
	t.mu.Unlock()
}

type Stock interface {
	Level(id int) int
	Levels(ids []int) []int
	Price(id int) int
}

func Available(s Stock, ids []int) (n int) {
	for _, id := range ids {
		n += s.Level(id)
		n += s.Price(id)
	}
	return n
}

func Ask(conn io.ReadWriter, keys [][16]byte, reply []byte) {
	for i := range keys {
		_, _ = conn.Write(keys[i][:])
		_, _ = conn.Read(reply)
	}
}

func Export(w *csv.Writer, rows [][]string) {
	for _, row := range rows {
		_ = w.Write(row)
		w.Flush()
	}
}

func appendLine(path, line string) {
	f, _ := os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0)
	_, _ = f.WriteString(line)
	_ = f.Close()
}

func Journal(path string, lines []string) {
	for _, line := range lines {
		appendLine(path, line)
	}
}

func Stamp(paths []string) {
	for _, path := range paths {
		appendLine(path, "seen")
	}
}

type queuedStock struct{ ids, levels chan int }

func (q queuedStock) Level(id int) int {
	q.ids <- id
	return <-q.levels
}
