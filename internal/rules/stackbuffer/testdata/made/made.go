package made

// The buffer gets its memory further down.
func Path(dir, name string) string {
	var buf []byte
	if dir != "" {
		buf = make([]byte, 0, len(dir)+len(name))
		buf = append(buf, dir...)
	}
	buf = append(buf, name...)
	return string(buf)
}
