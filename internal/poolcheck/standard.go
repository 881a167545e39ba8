package poolcheck

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/hone/hone/internal/effects"
)

// standardEffect returns the summary of a call into the standard library, whose
// source is never read, or nil if the call is of no interest.
func standardEffect(call *ssa.CallCommon) *summary {
	only := func(input int, o outcome) *summary {
		return &summary{Effects: []effect{{Input: input, Outcomes: []outcome{o}}}}
	}
	name := calleeName(call)
	if name == "(*sync.Pool).Put" && len(call.Args) == 2 || isPoolInterfacePut(call) {
		return only(1, outcome{Released: true})
	}
	if methodName(call) == "Wait" {
		return &summary{Waits: true}
	}
	known := effects.Standard(name)
	for input := 0; known != nil && input < len(call.Args) && !call.IsInvoke(); input++ {
		switch use := known.Input(input); {
		case use&effects.Stores != 0:
			return only(input, outcome{Kept: keeping{How: "stored by " + methodName(call), Path: elementStep, Collection: true}})
		case use&effects.Wraps != 0:
			return &summary{Effects: []effect{{Input: input, Outcomes: wrapping(call.Signature().Results().Len() > 1)}}}
		case use&(effects.Shares|effects.Splits) != 0 && use&effects.Streams == 0: // a stream can be reset
			return only(input, viewing(call, call.Args[input], use))
		}
	}
	return nil
}

// viewing is the outcome of a call whose results share the memory of an input.
func viewing(call *ssa.CallCommon, input ssa.Value, use effects.Use) (o outcome) {
	for v := range call.Signature().Results().Variables() {
		r := ref{part, wholeObject}
		if !isReference(v.Type()) || effects.IsError(v.Type()) {
			r = ref{}
		} else if use&effects.Extends != 0 && types.Identical(v.Type(), input.Type()) {
			r = ref{Relation: same}
		}
		o.Results = append(o.Results, result{Ref: r})
	}
	return o
}

func wrapping(canFail bool) []outcome {
	wrapper := result{Ref: ref{Relation: holder}}
	if !canFail {
		return []outcome{{Results: []result{wrapper}}}
	}
	return []outcome{{Results: []result{wrapper, {Truth: no}}}, {Results: []result{{Truth: no}, {Truth: yes}}}}
}

// usesWrapped reports whether call makes an encoder or decoder turn to the stream that it was made with.
func usesWrapped(call *ssa.CallCommon) bool {
	return strings.HasPrefix(calleeName(call), "(*encoding/") && (methodName(call) == "Encode" || methodName(call) == "Decode")
}

// isDeadline reports whether a channel only says that time is up: a timer's, or that of the context that the function was given.
func isDeadline(channel ssa.Value) bool {
	if field, ok := effects.Loaded(channel).(*ssa.FieldAddr); ok {
		return effects.Field(field).Pkg() != nil && effects.Field(field).Pkg().Path() == "time"
	}
	call, ok := channel.(*ssa.Call)
	if !ok {
		return false
	}
	if calleeName(&call.Call) == "(context.Context).Done" {
		context := placeOf(call.Call.Value)
		_, given := context.base.(*ssa.Parameter)
		return given && context.path == "" // one that it made itself, a goroutine may cancel when it ends
	}
	return calleeName(&call.Call) == "time.After"
}

// isPoolInterfacePut recognizes the Put of an interface such as httputil.BufferPool.
func isPoolInterfacePut(call *ssa.CallCommon) bool {
	return call.IsInvoke() && call.Method.Name() == "Put" && len(call.Args) == 1 &&
		call.Signature().Results().Len() == 0 && strings.HasSuffix(strings.ToLower(typeName(call.Value.Type())), "pool")
}

// removes reports whether call, by its name, takes something out of a container.
func removes(call *ssa.CallCommon) bool {
	name := strings.ToLower(methodName(call))
	return slices.ContainsFunc([]string{"remove", "delete", "pop", "unregister", "clear", "flush", "drain"},
		func(verb string) bool { return strings.Contains(name, verb) })
}

func neverReturns(call *ssa.CallCommon) bool {
	name := methodName(call)
	return calleeName(call) == "os.Exit" || calleeName(call) == "runtime.Goexit" ||
		strings.HasPrefix(name, "Fatal") || strings.HasPrefix(name, "Panic")
}

// calleeName returns the full name of the function or built-in that call calls, or "".
func calleeName(call *ssa.CallCommon) string {
	if b, ok := call.Value.(*ssa.Builtin); ok {
		return b.Name()
	}
	if fn := calleeObject(call); fn != nil {
		return fn.FullName()
	}
	return ""
}

// methodName is like calleeName, without package or receiver.
func methodName(call *ssa.CallCommon) string {
	if fn := calleeObject(call); fn != nil {
		return fn.Name()
	}
	return calleeName(call)
}

func calleeObject(call *ssa.CallCommon) *types.Func {
	if call.IsInvoke() {
		return call.Method
	}
	if fn := call.StaticCallee(); fn != nil {
		if obj, ok := fn.Object().(*types.Func); ok {
			return obj.Origin()
		}
	}
	return nil
}
