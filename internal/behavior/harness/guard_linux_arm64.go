//go:build go1.21

package harness

const (
	auditArch        = 0xc00000b7
	sysSeccomp       = 277
	sysGetrandom     = 278
	sysMemfdCreate   = 279
	sysFstatat       = 79
	sysCopyFileRange = 285
	sysRseq          = 293
)
