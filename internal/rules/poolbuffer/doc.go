// Package poolbuffer takes the scratch buffer of a call from a sync.Pool.
//
// Take the scratch buffer of a call from a pool.
//
// Before:
//
//	var buf bytes.Buffer
//	render(&buf, page)
//	w.Write(buf.Bytes())
//
// After:
//
//	buf := servePool.Get().(*bytes.Buffer)
//	buf.Reset()
//	defer func() {
//		if buf.Cap() <= 64<<10 {
//			servePool.Put(buf)
//		}
//	}()
//	render(buf, page)
//	w.Write(buf.Bytes())
//
// It covers slices, maps and bytes.Buffer, on the terms of reuse-buffer. A buffer that has grown past
// 64 KiB, or a map past 1,024 entries, is not put back.
package poolbuffer
