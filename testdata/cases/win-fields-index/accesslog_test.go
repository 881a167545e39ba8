package accesslog

import "testing"

const line = "10.0.0.7 GET /cart 503 1841 12ms curl/8.5"

func TestFailed(t *testing.T) {
	if path, _ := Failed(line); path != "/cart" {
		t.Fatalf("got %q", path)
	}
}

func BenchmarkFailed(b *testing.B) {
	for b.Loop() {
		Failed(line)
	}
}
