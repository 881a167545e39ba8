//go:build go1.21

// Package harness makes calls on behalf of hone, inside a program built from
// the user's package, and reports what they did.
//
// Its files are copied into the user's module. They therefore import only the
// standard library, and their build lines pin the language to Go 1.21 whatever
// that module's go directive says. The harness decides nothing: hone generates
// the cases, sends the same ones to the old and the new program, and compares.
package harness

// The descriptors that hone opens for the harness.
const (
	requestFD = 3 + iota
	replyFD
	stderrFD
	// ImageFD is the program's own file, if it is started through that.
	ImageFD
)

// TimeLimitMessage is the last thing written by a harness whose call ran too long.
const TimeLimitMessage = "hone: time limit"

// DeadlockMessage comes before that if the call waits for a lock, and has no goroutine beside it.
const DeadlockMessage = "hone: deadlock"

// BusyMessage comes before it if the call used up its time on the processor, and was not just kept waiting.
const BusyMessage = "hone: busy"

// PatientVariable, if set in the environment, gives each call ten times as long.
const PatientVariable = "HONE_PATIENT"

// A Kind says how a Value is built.
type Kind uint8

// The kinds of value, with the fields that each uses.
const (
	Zero    Kind = iota // the type's zero value
	Number              // Bits: a bool, an integer, or the bits of a float64
	Text                // Text: a string, or the bytes of a slice or array; Bits: spare capacity
	List                // Elems: of a slice, array, channel or complex number; Bits: spare capacity
	Map                 // Elems: keys and values in turn
	Struct              // Elems: each names its Field
	Pointer             // Elems[0]: what it points to
	Boxed               // Elems[0]: a value of type Spec.Types[Bits], in an interface
	Ref                 // Var: an argument or result of an earlier step
	Pick                // a func that returns one of the Lists in Elems, chosen by the parameters in the mask Bits
	Order               // a func that compares its two parameters as they print
	Echo                // a func that returns its parameter number Bits

	// Only a recording has these.
	Written     // Text: that of a value of the standard library's, or what a reader has left
	Path        // Text: the name of a file; Elems: the files there, each with its name in Field
	HTTPRequest // Elems: its method, target, headers and body
	WebContext  // Elems: the request of a framework's context, and then its other fields, each Boxed
	Unknown     // it could not be recorded
)

// A Value describes an input, without its type.
type Value struct {
	Kind   Kind
	Bits   uint64
	Text   string
	Elems  []Value
	Field  string
	Var    Var
	Record bool // of a func: the calls to it are output

	// Notes that hone keeps for itself, and does not send.
	Shape int
	Trust uint8
}

// A Var names a value of a case. A step's slots are its arguments, then its results.
type Var struct{ Step, Slot int }

// Slots for what a step did besides changing variables.
const (
	Stdout    = -1
	Callbacks = -2
	Stderr    = -3
	Files     = -4
)

// Steps that call nothing from Spec.Funcs.
const (
	CallValue = -1 // calls its first argument with the rest
	Scribble  = -2 // clears its argument, or that argument's Field, as a caller who reuses it would
	Assign    = -3 // sets the Field of its first argument to its second
	Plant     = -4 // writes the file that its first argument names, with the text of its second
	Set       = -5 // sets the package's variable called Field to its argument, until the case ends
)

// A Step is one call. The receiver of a method is its first argument.
type Step struct {
	ID     int
	Func   int
	Args   []Value
	Field  string
	Quiet  bool // its results are input only, and are never observed
	Paused bool // the benchmark makes the call with its timer stopped
}

// A Case is a straight-line program.
type Case []Step

// A Request asks for cases to be run in order, or for a Trial.
type Request struct {
	Cases   []Case
	Explain bool // fill in Leaves and Touched
	Trials  []Trial
}

// A Status says how a step ended.
type Status uint8

// The ways in which a step ends. Any but Returned and Failed ends the case.
const (
	Returned Status = iota
	Failed          // it returned an error
	Panicked
	Void  // its input could not be built, or its output could not be collected
	Ended // not a step: the state of all variables once the case is over
)

// A Reply reports one step. The first of a process reports package initialization.
type Reply struct {
	Status   Status
	Message  string // the panic, or why the guard cannot be armed
	Seen     []Observation
	Logged   []string // the lines written to standard error
	Changed  []int    // the probes on changed statements that ran
	Fresh    []int    // the paths that the step took and this process had not
	Touched  bool     // the call altered an argument
	Overtime int      // the probes that ran once an ending context had ended
	CPU      int      // when Ended: the microseconds that the case took
	Shared   []Var    // when Ended: variables that had memory in common with another
}

// An Observation is the state of one variable.
type Observation struct {
	Var    Var
	Text   string
	Bag    uint64 // a digest of Text that ignores order
	Leaves []Leaf
}

// Root stands for the observed variable in a Leaf's Expr.
const Root = "\x00"

// A Leaf is the smallest part of an observation that a Go test can check.
type Leaf struct {
	Expr string // a Go expression, with import paths in «guillemets»
	Want string // what fmt.Sprint makes of it
	Text string // its canonical form
}

// A Spec gives the harness access to the package under test.
type Spec struct {
	Funcs     []any
	Types     []any            // nil pointers to the types that Boxed values have
	Views     []any            // methods that show a value whose fields are private
	Errors    map[string]error // the package's sentinel errors
	Variables map[string]any   // pointers to those that a step can set
	Binders   map[int]Binder   // by Func, for the calls that a trial times; nil where reflection must do
	Visible   map[string]bool  // by "path.Type" and "path.Type.field": exceptions to "exported is visible"
	Package   string           // its path, as reflection gives it
	Probes    int
	Changed   int // probes below this number are on changed statements
}
