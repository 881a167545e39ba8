package dsn

import "testing"

func TestTimeout(t *testing.T) {
	if got, _ := Timeout("timeout=3s"); got != "3s" {
		t.Fatalf("got %q", got)
	}
}

func BenchmarkTimeout(b *testing.B) {
	for i := 0; i < b.N; i++ {
		Timeout("host=db1;user=app;timeout=3s;tls=on")
	}
}
