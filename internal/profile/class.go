package profile

import (
	"math/bits"
	"strings"
)

// A Class is a kind of work that the runtime or the kernel does for a program.
type Class uint8

// The classes, in order of precedence: a stack belongs to the first that any of its frames has. So sweeping
// under mallocgc is collection, and a futex under the scheduler is scheduling.
const (
	ClassGC          Class = iota // marking, assists, write barriers, sweeping and scavenging
	ClassMalloc                   // the allocator
	ClassStackGrowth              // copying a goroutine's stack to a larger one
	ClassLock                     // the slow paths of sync's locks: spinning, parking and waking
	ClassScheduler                // finding, starting and parking goroutines
	ClassSyscall                  // a system call that the program made
	ClassSleep                    // a thread going to sleep or being woken, for no owner above
	ClassMap                      // map operations
	ClassNoStack                  // samples for which the runtime had no stack
	ClassNone                     // ordinary code
)

// A ClassSet holds the classes of several frames. Combine sets with |.
type ClassSet uint16

// Has reports whether the set holds c.
func (s ClassSet) Has(c Class) bool { return s&(1<<c) != 0 }

// Class returns the class that takes precedence. A leaf is not enough: futex and memclrNoHeapPointers have several owners.
func (s ClassSet) Class() Class { return Class(bits.TrailingZeros16(uint16(s) | 1<<ClassNone)) }

// ClassOf classifies one function by its name, in any Go release since 1.18.
func ClassOf(name string) Class {
	rules := otherClasses
	if short, ok := strings.CutPrefix(name, "runtime."); ok {
		name, rules = short, runtimeClasses
	}
	for _, rule := range rules {
		for _, pattern := range rule.patterns {
			prefix, wild := strings.CutSuffix(pattern, "...")
			if name == pattern || wild && strings.HasPrefix(name, prefix) {
				return rule.class
			}
		}
	}
	return ClassNone
}

type classRule struct {
	class    Class
	patterns []string // whole names, or prefixes that end in "..."
}

var runtimeClasses = []classRule{
	{ClassGC, strings.Fields(`_GC GC gcBgMarkWorker... gcDrain... gcStart... gcMark... gcSweep... gcAssistAlloc...
		markroot... scanblock scanstack scanobject scanObject... scanSpan greyobject findObject tryDeferToSpanScan
		spanSetScans gcWriteBarrier... wbBufFlush... wbMove wbZero bulkBarrierPreWrite...
		bgsweep sweepone (*sweepLocked).sweep deductSweepCredit (*mheap).reclaim... bgscavenge (*scavengerState)...`)},
	{ClassMalloc, strings.Fields(`mallocgc... newobject newarray makeslice makeslicecopy (*mheap).alloc... (*mcache).refill`)},
	{ClassStackGrowth, strings.Fields(`newstack copystack`)},
	{ClassScheduler, strings.Fields(`schedule findRunnable findrunnable stealWork park_m gosched_m goschedImpl gopreempt_m
		goexit0 exitsyscall0 exitsyscallNoP wakep startm stopm handoffp netpoll netpollBreak sysmon`)},
	{ClassSleep, strings.Fields(`futex futexsleep futexwakeup usleep osyield notesleep notewakeup notetsleep...
		semasleep semawakeup pthread_cond_... kevent epollwait`)},
	{ClassMap, strings.Fields(`mapaccess... mapassign... mapdelete... mapiter... mapIter... mapclear mapclone... makemap...`)},
	{ClassNoStack, strings.Fields(`_System _ExternalCode _VDSO _Lost...`)},
}

var otherClasses = []classRule{
	{ClassGC, strings.Fields(`internal/runtime/gc/scan.... gcWriteBarrier`)},
	{ClassLock, strings.Fields(`sync.(*Mutex).lockSlow sync.(*Mutex).unlockSlow internal/sync.(*Mutex).lockSlow
		internal/sync.(*Mutex).unlockSlow sync.(*RWMutex).rUnlockSlow sync.runtime_SemacquireMutex sync.runtime_SemacquireRWMutex...`)},
	{ClassSyscall, strings.Fields(`syscall.Syscall... syscall.RawSyscall... syscall.syscall... syscall.rawSyscall...
		syscall.rawVforkSyscall syscall.(*LazyProc).Call syscall.(*Proc).Call runtime/internal/syscall....
		internal/runtime/syscall.... internal/runtime/syscall/... golang.org/x/sys/unix.Syscall... golang.org/x/sys/unix.RawSyscall...`)},
	{ClassMap, strings.Fields(`internal/runtime/maps....`)},
	{ClassNoStack, strings.Fields(`runtime/pprof.lostProfileEvent`)},
}

// AgentFile is the file that hone adds to a program to profile it. It sorts first, so that it is initialized first.
const AgentFile = "0_hone_agent.go"

// IsProfiler reports whether a function runs only because profiles are being taken.
func IsProfiler(f Function) bool {
	// pprof.Do is the program's own way to label its work.
	switch f.Name {
	case "runtime/pprof.Do", "runtime/trace.WithRegion", "runtime/trace.(*Task).End", "runtime/pprof.lostProfileEvent":
		return false
	}
	for _, prefix := range []string{
		"runtime/pprof.", "runtime/trace.", "net/http/pprof.",
		"runtime.traceLocker.", "runtime.traceAdvance", "runtime.(*traceAdvancerState).", "runtime.traceStartReadCPU",
	} {
		if strings.HasPrefix(f.Name, prefix) {
			return true
		}
	}
	return strings.HasSuffix(f.File, "/"+AgentFile)
}
