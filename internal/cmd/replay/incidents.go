package main

import "github.com/hone/hone/internal/report"

var incidents = []incident{visitors, tcpwatch, edgedir, sipload}

var servicesModule = []string{"services/go.mod", "services/go.sum", "services/internal"}

var visitors = incident{"visitors", "examples/visitors", []string{"go.mod", "go.sum"}, []step{
	shell("git apply $PATCHES/visitors-race.patch"),
	hone("prove -checks tests,race", race("nextVisitor")),
	shell("git checkout ."),

	hone("fix -w -checks none -rules -atomic-counter", kept("hoist-regexp", "ServeHTTP")),
	hone("diagnose -bench Parallel -seconds 2", finding(report.Contention, "nextVisitor")),
	hone("fix -bench Parallel -seconds 2 -checks tests,race,behavior -rules atomic-counter", kept("atomic-counter", "nextVisitor")),
}}

const (
	watch    = "tcpwatch -netns self -dest null -frequency 100ms -pollJitterPct 0"
	watchTen = watch + " -maxLoops 5 -promListen="
)

var tcpwatch = incident{"tcpwatch", "services/tcpwatch", servicesModule, []step{
	shell("git apply $PATCHES/tcpwatch-size.patch"),
	shell("go install . ./internal/hold/holdsockets"),
	serve("holdsockets -n 50000 -for 20m", printed("ready")),
	serve(watch, listening("127.0.0.1:9088")),
	hone("diagnose -seconds 4 -top 3 127.0.0.1:9088", finding(report.Quadratic, "(*Builder).Add")),
	stopLast,

	shell("git checkout . && go install ."),
	serve(watch, listening("127.0.0.1:9088")),
	hone("diagnose -seconds 4 -top 3 127.0.0.1:9088", verdict(report.BoundKernel), noFinding(report.Quadratic)),
	stopLast,

	hone("compare -budget 15s -a '"+watchTen+"' -b '"+watchTen+" -ioUring'",
		measured("kernel-sec/op"), measured("switches/op"), measured("peak-memory-B")),
}}

const directory = "edgedir -addr 127.0.0.1:9091 -metrics-addr 127.0.0.1:9191 -rate 0 -redis redis://127.0.0.1:6379"

var edgedir = incident{"edgedir", "services/edgedir", servicesModule, []step{
	shell("git rm -q '*bench_test.go'"),
	serve("redis-server --bind 127.0.0.1 --save ''", listening("127.0.0.1:6379")),

	shell("git apply $PATCHES/edgedir-bits.patch && go install ."),
	serve(directory, listening("127.0.0.1:9191")),
	hone("diagnose -seconds 5 -top 3 -load 'edgedir load' 127.0.0.1:9191", finding(report.RoundTrips, "readTimelines")),
	stopLast,

	shell("git checkout . && git apply $PATCHES/edgedir-garbage.patch && go install ."),
	serve(directory, listening("127.0.0.1:9191")),
	serve("edgedir load -duration 5m", printed("")),
	hone("record -o ../recording -seconds 10 127.0.0.1:9191"),
	hone("diagnose -seconds 10 127.0.0.1:9191",
		verdict(report.BoundGC),
		finding(report.Formatting, "transportKey"),
		finding(report.Formatting, "Key.String"),
		findingUnder(report.UnusedWork, "EdgeWithLatency", "(*Mirror).check")),
	stopLast,
	stopLast,
}}

var sipload = incident{"sipload", "services/sipload", servicesModule, []step{}}
