package harness

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"reflect"
	"strings"
	"testing"
	"time"
)

type node struct {
	Name  string
	Next  *node
	cache []byte
}

func TestWhatCountsAsDifferent(t *testing.T) {
	ring := func(name string) *node {
		n := &node{Name: name}
		n.Next = n
		return n
	}
	day := time.Date(2020, 1, 2, 0, 0, 0, 0, time.UTC)
	for _, test := range []struct {
		name string
		a, b any
		same bool
	}{
		{"nil and empty slices", []int(nil), []int{}, false},
		{"nil and empty maps", map[int]int(nil), map[int]int{}, false},
		{"capacity", make([]byte, 1), make([]byte, 1, 9), true},
		{"NaN", math.NaN(), -math.NaN(), true},
		{"signed zero", 0.0, math.Copysign(0, -1), true},
		{"types in an interface", 1, int64(1), false},
		{"private fields", node{cache: []byte("x")}, node{}, true},
		{"equal cycles", ring("a"), ring("a"), true},
		{"unequal cycles", ring("a"), ring("b"), false},
		{"errors of private types", errors.New("x"), fmt.Errorf("%s", "x"), true},
		{"wrapping", fmt.Errorf("x: %w", io.EOF), errors.New("x: EOF"), false},
		{"identity of a sentinel", io.EOF, fmt.Errorf("%w", io.EOF), false},
		{"the present", time.Now(), time.Now().Add(time.Millisecond), true},
		{"the present in a text", time.Now().Format("at 2006/01/02 15:04:05.000"), time.Now().Format("at 2006/01/02 15:04:05.000000"), true},
		{"its layout", time.Now().Format(time.DateTime), time.Now().Format("2006-01-02T15:04:05"), false},
		{"what follows it", time.Now().Format(time.DateTime) + ".5 a", time.Now().Format(time.DateTime) + ".5 b", false},
		{"the past in a text", "2020-01-02 03:04:05", "2020-01-02 03:04:06", false},
		{"the past", day, day.Add(time.Nanosecond), false},
		{"opaque values", big.NewInt(1), big.NewInt(2), false},
		{"the end of a long text", strings.Repeat("a", 9000) + "b", strings.Repeat("a", 9000) + "c", false},
	} {
		w := newViewer(Spec{})
		a, b := w.observe(Var{}, reflect.ValueOf(&test.a).Elem(), true), w.observe(Var{}, reflect.ValueOf(&test.b).Elem(), true)
		if (a.Text == b.Text) != test.same {
			t.Errorf("%s: %s and %s, want same = %t", test.name, a.Text, b.Text, test.same)
		}
	}
}

func TestBagIgnoresOnlyOrder(t *testing.T) {
	bag := func(list ...string) uint64 { return newViewer(Spec{}).observe(Var{}, reflect.ValueOf(list), false).Bag }
	if bag("a", "bc") != bag("bc", "a") || bag("a", "d") == bag("b", "c") {
		t.Error("want equal bags for a permutation, and for that only")
	}
}

func TestSharedMemoryIsMarked(t *testing.T) {
	m := newMachine(Spec{Funcs: []any{func(b []byte) ([]byte, []byte) { return b[1:], bytes.Clone(b) }, bytes.ToUpper}})
	var last Reply
	m.run(Case{
		{ID: 1, Args: []Value{{Kind: Text, Text: "abc"}}},
		{ID: 2, Func: 1, Args: []Value{{Kind: Ref, Var: Var{1, 2}}}},
	}, false, func(m Message) { last = *m.(*Reply) })
	if want := []Var{{1, 0}, {1, 1}}; last.Status != Ended || !reflect.DeepEqual(last.Shared, want) {
		t.Errorf("got %+v, want %v shared", last, want)
	}
}

var request = Request{Explain: true, Cases: []Case{{{ID: 1, Func: CallValue, Field: "F", Quiet: true, Paused: true, Args: []Value{
	{Kind: List, Bits: math.MaxUint64, Record: true, Var: Var{3, Stdout}, Elems: []Value{{Kind: Text, Text: "\xff", Field: "G"}}},
}}}}, Trials: []Trial{{Setup: Case{{ID: 1}}, Laps: []Case{{{ID: 2}}}, Again: true, Rounds: 3, Renew: true, Watch: Heap}}}

var cost = Cost{
	Status: Failed, Message: "m", Time: 1, Wall: 2, Setup: 3, After: 4, Spent: 5, Statuses: []Status{Failed}, Digests: []uint64{6}, Touched: true,
	Allocations: 7, Live: 8, Goroutines: 9, Started: 10, Files: 11, Synced: true, Logged: []string{"l"}, Settings: []string{"s"},
	Durable: []string{"d"}, Unsynced: []string{"u"},
}

var event = Event{Kind: Nested, Site: 1, ID: 2, Args: []Value{{Kind: Text, Text: "t"}}, Results: []string{"r"}, Paused: true}

var reply = Reply{
	Status: Failed, Message: "m", Changed: []int{1}, Fresh: []int{2}, Touched: true, CPU: 3, Overtime: 4, Logged: []string{"l"}, Shared: []Var{{1, 2}},
	Seen: []Observation{{Var: Var{1, Callbacks}, Text: "t", Bag: 1 << 63, Leaves: []Leaf{{"a", "b", "c"}}}},
}

func TestMessagesSurviveTheWire(t *testing.T) {
	for sent, received := range map[Message]Message{&request: new(Request), &reply: new(Reply), &cost: new(Cost), &event: new(Event)} {
		for field, value := range reflect.ValueOf(sent).Elem().Fields() {
			if value.IsZero() {
				t.Errorf("%T.%s needs a value here, or its loss would not show", sent, field.Name)
			}
		}
		if err := Decode(bytes.NewReader(Encode(sent)), received); err != nil || !reflect.DeepEqual(sent, received) {
			t.Errorf("sent %+v, received %+v (%v)", sent, received, err)
		}
	}
}

// Code under test can write anything to the harness's pipe.
func FuzzDecodeReply(f *testing.F) {
	f.Add(Encode(&reply)[4:])
	f.Fuzz(func(t *testing.T, body []byte) {
		var first, second Reply
		framed := append([]byte{byte(len(body)), byte(len(body) >> 8), 0, 0}, body...)
		if Decode(bytes.NewReader(framed), &first) != nil {
			return
		}
		if err := Decode(bytes.NewReader(Encode(&first)), &second); err != nil || !reflect.DeepEqual(first, second) {
			t.Errorf("%+v became %+v (%v)", first, second, err)
		}
	})
}
