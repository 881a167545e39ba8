package report

// A Commit is one commit of a history.
type Commit struct {
	Hash    string `json:"commit"`
	Subject string `json:"subject"`
}

// Short returns as much of a commit's hash as people need.
func Short(hash string) string { return hash[:min(len(hash), 10)] }

// A Movement is how one cost of one benchmark differs between two commits.
type Movement struct {
	Package string `json:"package"`
	// Benchmark is its name, or a program's command line.
	Benchmark string `json:"benchmark"`
	Unit      string `json:"unit"`
	// CPUTime marks a time that is the process's CPU time, which a busy machine disturbs less than the clock.
	CPUTime bool `json:"cpu_time,omitempty"`
	// The figures are as in a [Measurement].
	Before float64 `json:"before"`
	After  float64 `json:"after"`
	Ratio  float64 `json:"ratio"`
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
}

// A Step is a commit that moved a cost beyond the threshold.
type Step struct {
	Commit
	Movement
	// Parent is the commit that it was measured against.
	Parent string `json:"parent"`
	// Range lists, oldest first, all the commits that may have made the step, if those before the last could not be measured.
	Range []Commit `json:"range,omitempty"`
	// Merge is the commit that brought it to the first-parent history, if it was made on a branch.
	Merge string `json:"merge,omitempty"`

	// Function and its line are where the cost grew or, for a gain, where it shrank. The line is that of the costlier side.
	Function string `json:"function,omitempty"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Source   string `json:"source,omitempty"`
	// Dependencies are the modules that the benchmark uses, and whose versions the step changed.
	Dependencies []Dependency `json:"dependencies,omitempty"`
}

// A Dependency is a module in two versions. A version is empty where the module was not used.
type Dependency struct {
	Module string `json:"module"`
	Before string `json:"before"`
	After  string `json:"after"`
}

// A Drift is a change over several commits, none of which moved the cost beyond the threshold.
type Drift struct {
	From string `json:"from"`
	To   string `json:"to"`
	Movement
}

// A History is what a bisection saw on its way.
type History struct {
	// Commits follow the first parents, from the good one to the bad one.
	Commits   []Commit `json:"commits"`
	Threshold float64  `json:"threshold"`
	// Workloads counts the benchmarks that were searched to the end, and Unfinished those that were not.
	Workloads  int `json:"workloads"`
	Unfinished int `json:"unfinished,omitempty"`
	// Unconfirmed are the steps that the noise left in doubt.
	Unconfirmed []Step  `json:"unconfirmed,omitempty"`
	Drifts      []Drift `json:"drifts,omitempty"`
	// Broken are the commits that were tried, and at which a benchmark did not build or run.
	Broken []string `json:"broken,omitempty"`
	Series []Series `json:"series,omitempty"`
}

// A Series is one cost of one benchmark along a history. Only its steps and drifts were confirmed.
type Series struct {
	Package   string  `json:"package"`
	Benchmark string  `json:"benchmark"`
	Unit      string  `json:"unit"`
	Levels    []Level `json:"levels"`
}

// A Level is a cost at one commit, as a ratio to that at the first.
type Level struct {
	// Index is the commit's among those of the history.
	Index int     `json:"index"`
	Ratio float64 `json:"ratio"`
}
