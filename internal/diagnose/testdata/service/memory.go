package main

import (
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
)

type session struct{ history []byte }

type store struct {
	sync.Mutex
	byUser map[string]*session
}

var sessions = &store{byUser: map[string]*session{}}

func growingMap() func() { return remember }

func remember() {
	sessions.Lock()
	defer sessions.Unlock()
	sessions.byUser[strconv.Itoa(len(sessions.byUser))] = &session{make([]byte, 16<<10)}
}

var titles struct {
	sync.Mutex
	all []string
}

func pinnedArrays() func() { return noteTitle }

func noteTitle() {
	page := strings.Repeat("ab", 8<<10)
	titles.Lock()
	defer titles.Unlock()
	titles.all = append(titles.all, page[:20])
}

func forgottenTicker() func() { return watch }

func watch() {
	state, ticker := make([]byte, 16<<10), time.NewTicker(time.Hour)
	go func() {
		for range ticker.C {
			state[len(state)-1]++
		}
	}()
}

type poller struct{ history [][]byte }

func endlessPoller() func() {
	p, ticks := new(poller), make(chan bool)
	go func() {
		for range ticks {
			p.history = append(p.history, make([]byte, 16<<10))
		}
	}()
	return func() { ticks <- true }
}

func forgottenTimer() func() { return expire }

func expire() {
	lease := make([]byte, 16<<10)
	time.AfterFunc(time.Hour, func() { clear(lease) })
}

var prices [][]byte

func steadyTable() func() {
	for range 1000 {
		prices = append(prices, make([]byte, 16<<10))
	}
	return func() {}
}

// A cache is reached only through the standard library's variables.
type cache struct{ entries sync.Map }

func (c *cache) ServeHTTP(http.ResponseWriter, *http.Request) {}

func localCache() func() {
	c := new(cache)
	http.Handle("/cache", c)
	return func() { c.add() }
}

func (c *cache) add() { c.entries.Store(requests.Add(1), make([]byte, 16<<10)) }

func unclosedBodies() func() {
	return func() {
		if requests.Add(1)%10 == 0 {
			ping()
		}
	}
}

func ping() {
	address, _ := os.ReadFile(os.Getenv("ADDRESS") + ".backend")
	http.Get("http://" + string(address))
}
