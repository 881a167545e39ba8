//go:build go1.21

package harness

import (
	"reflect"
	"sort"
	"strings"
)

// Nothing here imports net/http, which would slow every build.

// UsualHost is that of a request from package httptest. A recording leaves it out.
const UsualHost = "example.com"

func isRequest(t reflect.Type) bool {
	return t.Kind() == reflect.Pointer && typeKey(t) == "net/http.Request"
}

func isResponseWriter(t reflect.Type) bool {
	_, ok := t.MethodByName("WriteHeader")
	_, byPointer := reflect.PointerTo(t).MethodByName("WriteHeader")
	return ok || byPointer
}

// request describes an *http.Request by its method, target, headers and body.
func (s *snapshot) request(v reflect.Value) Value {
	r := v.Elem()
	url := r.FieldByName("URL")
	if url.IsNil() {
		return Value{Kind: Unknown}
	}
	var headers []string
	if host := r.FieldByName("Host").String(); host != UsualHost && host != "" {
		headers = append(headers, "Host: "+host+"\n")
	}
	for it := r.FieldByName("Header").MapRange(); it.Next(); {
		name, lines := it.Key().String(), ""
		for _, value := range it.Value().Interface().([]string) {
			lines += name + ": " + value + "\n"
		}
		if name != "Content-Length" && name != "Host" {
			headers = append(headers, lines)
		}
	}
	sort.Strings(headers)
	body, _ := unread(r.FieldByName("Body"))
	out := Value{Kind: HTTPRequest}
	for _, part := range []string{r.FieldByName("Method").String(), url.Interface().(interface{ RequestURI() string }).RequestURI(), strings.Join(headers, ""), body} {
		out.Elems = append(out.Elems, s.text(Text, part))
	}
	return out
}

// context describes v if it points to a web framework's context: another package's struct with a request and a writer.
func (s *snapshot) context(v reflect.Value) (Value, bool) {
	if v = v.Elem(); v.Kind() != reflect.Struct || v.Type().PkgPath() == s.pkg {
		return Value{}, false
	}
	request, writes := -1, false
	for i := 0; i < v.NumField(); i++ {
		if isRequest(v.Field(i).Type()) {
			request = i
		}
	}
	for i := 0; i < v.NumField() && request >= 0; i++ {
		writes = writes || isResponseWriter(v.Field(i).Type())
	}
	if !writes {
		return Value{}, false
	}
	out := Value{Kind: WebContext, Elems: []Value{s.value(unlock(v.Field(request)))}}
	for i := 0; i < v.NumField(); i++ {
		// Numbers are the framework's bookkeeping, and url.Values its copy of what the request says.
		field := unlock(v.Field(i))
		if field.Kind() > reflect.Complex128 && !field.IsZero() && isPlain(field.Type(), 0) && typeKey(field.Type()) != "net/url.Values" {
			part := s.boxed(field)
			part.Field = v.Type().Field(i).Name
			out.Elems = append(out.Elems, part)
		}
	}
	return out, true
}

// isPlain reports whether t is data that anyone can build: it has no private fields, funcs or methods to call.
func isPlain(t reflect.Type, depth int) bool {
	const deepest = 4
	switch kind := t.Kind(); {
	case depth > deepest:
		return false
	case kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map:
		return isPlain(t.Elem(), depth+1)
	case kind == reflect.Interface:
		return t.NumMethod() == 0 && depth > 0
	case kind == reflect.Struct:
		for i := 0; i < t.NumField(); i++ {
			if !t.Field(i).IsExported() || !isPlain(t.Field(i).Type, depth+1) {
				return false
			}
		}
		return true
	}
	return t.Kind() <= reflect.Complex128 || t.Kind() == reflect.String
}
