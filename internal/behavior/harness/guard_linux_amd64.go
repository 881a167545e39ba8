//go:build go1.21

package harness

const (
	auditArch        = 0xc000003e
	sysSeccomp       = 317
	sysGetrandom     = 318
	sysMemfdCreate   = 319
	sysFstatat       = 262
	sysCopyFileRange = 326
	sysRseq          = 334
)
