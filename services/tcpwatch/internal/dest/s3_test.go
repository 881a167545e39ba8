package dest

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"testing"
)

func TestBucketRetriesUnderOneName(t *testing.T) {
	paths := make(chan string, 3)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		signed := regexp.MustCompile(`^AWS4-HMAC-SHA256 Credential=id/\d{8}/moon/s3/aws4_request, SignedHeaders=.*x-amz-content-sha256`)
		hash := fmt.Sprintf("%x", sha256.Sum256(must(io.ReadAll(r.Body))))
		if r.Method != http.MethodPut || !signed.MatchString(r.Header.Get("Authorization")) ||
			r.Header.Get("X-Amz-Content-Sha256") != hash || r.Header.Get("X-Amz-Security-Token") != "token" {
			t.Errorf("got %s with %v", r.Method, r.Header)
		}
		if paths <- r.RequestURI; len(paths) == 1 {
			w.WriteHeader(http.StatusBadRequest)
		}
	}))
	defer server.Close()
	env := map[string]string{
		"AWS_ENDPOINT_URL": server.URL, "AWS_REGION": "moon", "AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "key", "AWS_SESSION_TOKEN": "token",
	}
	opts := Options{Extension: "parquet"}
	must(0, opts.S3.Complete(func(name string) string { return env[name] }))
	sink := openSink(t, "s3://rows/site=a b/", opts)
	if err := sink.Write(t.Context(), []byte("a")); err == nil || isRejection(err) {
		t.Fatalf("got %v", err)
	}
	write(t, sink, "a", "b")
	first, again, next := <-paths, <-paths, <-paths
	if first != again || first == next || !regexp.MustCompile(`^/rows/site%3Da%20b/2.*\.parquet$`).MatchString(first) {
		t.Errorf("put %s, %s and %s", first, again, next)
	}
}

func TestAmazonsAddresses(t *testing.T) {
	for bucket, want := range map[string]string{"a": "https://a.s3.eu-west-1.amazonaws.com/", "a.b": "https://s3.eu-west-1.amazonaws.com/a.b"} {
		if got := must((&S3Options{Region: "eu-west-1"}).bucketURL(bucket)).String(); got != want {
			t.Errorf("%s: got %s", bucket, got)
		}
	}
}
