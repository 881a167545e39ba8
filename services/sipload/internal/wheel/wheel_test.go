package wheel

import (
	"flag"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestAgainstAModel(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		w, now := new(Wheel[int]), time.Duration(0)
		timers, due := make([]Timer[int], 8), make(map[int]time.Duration)
		anyTimer := rapid.IntRange(0, len(timers)-1)
		// Whole rounds make timers share a slot.
		anyDelay := rapid.Custom(func(t *rapid.T) time.Duration {
			return time.Duration(rapid.IntRange(0, 2).Draw(t, "rounds"))*slots*resolution + time.Duration(rapid.IntRange(0, 4000).Draw(t, "µs"))*time.Microsecond
		})
		t.Repeat(map[string]func(*rapid.T){
			"set": func(t *rapid.T) {
				i := anyTimer.Draw(t, "timer")
				timers[i].Owner, due[i] = i, now+anyDelay.Draw(t, "delay")
				w.Set(&timers[i], due[i])
			},
			"stop": func(t *rapid.T) {
				i := anyTimer.Draw(t, "timer")
				w.Stop(&timers[i])
				delete(due, i)
			},
			"advance": func(t *rapid.T) {
				now += anyDelay.Draw(t, "step")
				for timer := w.Pop(now); timer != nil; timer = w.Pop(now) {
					if when, ok := due[timer.Owner]; !ok || when > now {
						t.Fatalf("timer %d fired at %v; running %v, due %v", timer.Owner, now, ok, when)
					}
					delete(due, timer.Owner)
				}
				for i, when := range due {
					if when+resolution <= now || when+resolution < w.Next() {
						t.Fatalf("timer %d, due %v, is overlooked at %v", i, when, now)
					}
				}
			},
		})
	})
}
