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
// It covers slices, arrays, maps and bytes.Buffer. Each pass finds the buffer empty or zeroed, as
// before. Nothing may keep the buffer or a slice of it beyond the pass, in the function or in those
// that it is passed to, or be able to tell its capacity. It may go to an io.Reader or io.Writer if
// every Read and Write method of the module is seen to only borrow its argument, as package io requires.
// A strings.Builder that is only written and read by its methods becomes a bytes.Buffer.
// A map that is ranged over is made anew after a pass of more than 4,096 entries.
package reusebuffer
