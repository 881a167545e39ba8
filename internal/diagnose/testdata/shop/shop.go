// Package shop is the source behind the profiles that the tests make up.
package shop

import (
	"encoding/json"
	"fmt"
	"io"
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
