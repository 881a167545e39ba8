package workload

import "os"

const exeSuffix = ".exe"

func (*watcher) complete(*Usage, *os.ProcessState) {}
