package job

import (
	"strings"
	"testing"
)

func TestCredentialFlags(t *testing.T) {
	header, err := (&targetFlags{user: "me:pw", headers: []string{"x-scope-orgid:team"}}).header(new(Job))
	if err != nil || header.Get("Authorization") != "Basic bWU6cHc=" || header.Get("X-Scope-OrgID") != "team" {
		t.Errorf("got %v and %v", header, err)
	}
	for _, flags := range []targetFlags{{user: "s3cret"}, {bearer: "s3cret\nmore"}, {bearer: "@s3cret"}, {headers: []string{"Bearer s3cret"}}} {
		if _, err := flags.header(new(Job)); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%+v: got %v", flags, err)
		}
	}
}
