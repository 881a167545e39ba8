package main

import "github.com/hone/hone/internal/report"

// Each incident has a page in docs/tutorials, which gives the reasons for its steps.
// With -C0, a patch still applies when the lines beside its own have changed.
var incidents = []incident{visitors, tcpwatch, edgedir, sipload}

var servicesModule = []string{"services/go.mod", "services/go.sum", "services/internal"}

var visitors = incident{"visitors", "examples/visitors", []string{"go.mod", "go.sum"}, []step{
	shell("git apply -C0 $PATCHES/visitors-race.patch"),
	check("hone prove -checks race", race("nextVisitor")),
	shell("git checkout ."),

	check("hone fix -w -bench 'Greet$' -rules -atomic-counter", kept("hoist-regexp", "ServeHTTP")),
	check("GOMAXPROCS=8 hone diagnose -bench Parallel -seconds 2", finding(report.Contention, "nextVisitor")),
	check("GOMAXPROCS=8 hone fix -bench Parallel -seconds 2 -checks tests,race,behavior", rewritten("atomic-counter", "nextVisitor")),
}}

const (
	watch     = "tcpwatch -netns self -dest null -frequency 100ms"
	fivePolls = watch + " -maxLoops 5"
)

var tcpwatch = incident{"tcpwatch", "services/tcpwatch", servicesModule, []step{
	shell("git apply -C0 $PATCHES/tcpwatch-size.patch"),
	shell("go install . ./internal/hold/holdsockets"),
	serve("holdsockets -n 50000 -for 20m", printed("ready")),
	serve(watch, listening("127.0.0.1:9088")),
	shell("sleep 2"),
	check("hone diagnose -seconds 4 -top 5 127.0.0.1:9088", finding(report.Quadratic, "(*Builder).Add")),
	stopLast,

	shell("git checkout . && go install ."),
	serve(watch, listening("127.0.0.1:9088")),
	shell("sleep 1"),
	check("hone diagnose -seconds 5 -top 5 -trace=false 127.0.0.1:9088", verdict(report.BoundKernel), noFinding(report.Quadratic)),
	stopLast,

	check("hone compare -budget 15s -a '"+fivePolls+"' -b '"+fivePolls+" -ioUring'",
		measured("kernel-sec/op"), measured("switches/op"), measured("peak-memory-B")),
}}

const directory = "edgedir -addr 127.0.0.1:9091 -metrics-addr 127.0.0.1:9191 -rate 0 -redis redis://127.0.0.1:6379"

var edgedir = incident{"edgedir", "services/edgedir", servicesModule, []step{
	shell("git rm -q '*bench_test.go'"),
	serve("redis-server --bind 127.0.0.1 --save ''", listening("127.0.0.1:6379")),

	shell("git apply -C0 $PATCHES/edgedir-bits.patch && go install ."),
	serve(directory, listening("127.0.0.1:9191")),
	check("hone diagnose -seconds 5 -load 'edgedir load -transports 2000' 127.0.0.1:9191", finding(report.RoundTrips, "readTimelines")),
	stopLast,

	shell("git checkout . && git apply -C0 $PATCHES/edgedir-garbage.patch && go install ."),
	serve("GOGC=5 "+directory, listening("127.0.0.1:9191")),
	serve("edgedir load -duration 10m", atOnce),
	shell("sleep 5"),
	check("hone diagnose -seconds 10 -top 12 127.0.0.1:9191",
		verdict(report.BoundGC),
		finding(report.Formatting, "transportKey"),
		finding(report.Formatting, "latencyKey"),
		finding(report.Formatting, "Key.String"),
		findingUnder(report.UnusedWork, "EdgeWithLatency", "(*Mirror).check")),
	check("hone record -o recording -seconds 5 127.0.0.1:9191"),
	stopLast,
	stopLast,
	check("hone fix -rules expand-format -checks behavior,speed recording", kept("expand-format", "transportKey"), kept("expand-format", "latencyKey")),
}}

const calls = "-sn uac 127.0.0.1:5060 -r 5000 -m 25000"

var sipload = incident{"sipload", "services/sipload", servicesModule, []step{
	serve("sipp -sn uas -i 127.0.0.1 -p 5060 -nostdin", atOnce),
	shell("git apply -C0 $PATCHES/sipload-render.patch $PATCHES/sipload-parse.patch && go install ."),
	shell("sipload -sn uac 127.0.0.1:5060 -r 1000 -m 150 -cpuprofile first.pprof"),
	check("hone diagnose first.pprof", verdict(report.BoundUnknown)),
	check("hone diagnose . -- "+calls, finding(report.Compute, "(*Template).expand"), finding(report.Copying, "stepKeywords")),

	shell("git apply -C0 -R $PATCHES/sipload-render.patch"),
	check("hone diagnose . -- "+calls, finding(report.Splitting, "indexHeaders")),
	stopLast,

	shell("git checkout . && git apply -C0 $PATCHES/sipload-pool.patch"),
	check("hone vet ./...", finding(report.PoolMisuse, "(*call).receive")),

	shell("git checkout . && git apply -C0 $PATCHES/sipload-race.patch"),
	check("hone prove -checks race ./internal/transport", race("(*Network).Close")),
}}
