// Package reusebuffer makes one buffer serve every pass of a loop.
//
// Make one buffer serve every pass of a loop.
//
// Before:
//
//	for _, row := range rows {
//		var line bytes.Buffer
//		encode(&line, row)
//		w.Write(line.Bytes())
//	}
//
// After:
//
//	var line bytes.Buffer
//	for _, row := range rows {
//		line.Reset()
//		encode(&line, row)
//		w.Write(line.Bytes())
//	}
//
// It covers slices, arrays, maps, bytes.Buffer and strings.Builder. Nothing may keep the buffer beyond
// the pass, or be able to tell its capacity. It may go to an io.Reader or io.Writer if every Read and
// Write method of the module is seen to only borrow its argument, as package io requires.
package reusebuffer
