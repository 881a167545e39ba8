package bisect

import "testing"

func TestJournalOutlivesOnlyAnUnfinishedRun(t *testing.T) {
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, t.TempDir())
	}
	measured := 0
	ask := func(settings string, unfinished bool) int {
		j := openJournal(settings)
		defer j.close(unfinished)
		answer, err := remember(j, "question", func() (int, error) {
			measured++
			return measured, nil
		})
		if err != nil {
			t.Fatal(err)
		}
		_, _ = j.file.WriteString("\n{\"Question\":\"cut sh")
		return answer
	}
	if got, want := [...]int{ask("a", true), ask("b", false), ask("a", false), ask("a", false)}, [...]int{1, 2, 1, 3}; got != want {
		t.Errorf("got the answers %v, want %v", got, want)
	}
}
